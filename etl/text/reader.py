"""The built-in extractor: runs the passes over a batch of notes and shapes what they find as Arrow tables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from etl.model_files import Row
from etl.settings import FLAGS
from etl.text.abbreviations import DEFINED, ONLY_CANDIDATE, AbbreviationFinder
from etl.text.composites import MENTION
from etl.text.concepts import ConceptFinder, anchors_of
from etl.text.context import cue_texts, judge
from etl.text.cues import NOT_FINDING, CueFinder
from etl.text.definitions import DEFINITION, find_definitions
from etl.text.hashing import MISSING
from etl.text.offsets import Offsets
from etl.text.phrases import Tokenized
from etl.text.sections import SectionFinder
from etl.text.sentences import mark_sentences
from etl.text.spelling import Speller, form_key, stem
from etl.text.tokens import Text, tokenize
from etl.text.words import WordDescriber

# Misspellings are corrected only towards the wordings of the site and the core lexicon.
_CORE_RANK = 1


@dataclass(frozen=True)
class Knowledge:
    """All that decides how a note is read. It can be pickled, and so sent to another process."""

    terms: pa.Table  # as sql/vocabulary/reader_terms.sql gives them, strongest claim first
    senses: pa.Table  # as sql/abbreviations/reader_senses.sql gives them
    headers: Sequence[Row]
    cues: Sequence[Row]
    site_cues: Sequence[Row]
    min_confidence: float
    detector: str
    trees: dict[str, Any]


class Reading(NamedTuple):
    """What a batch holds. Each table starts with note_key, start_char and end_char."""

    sections: pa.Table
    mentions: pa.Table
    abbreviations: pa.Table


class _Analysis(NamedTuple):
    notes: Tokenized
    sections: np.ndarray
    definitions: np.ndarray
    abbreviations: np.ndarray
    expanded: Tokenized
    mentions: np.ndarray


class NoteReader:
    """Slow to make and quick to use. Threads may share one."""

    def __init__(self, knowledge: Knowledge, is_candidate: Callable[[str], bool] | None = None) -> None:
        """`is_candidate` is set when one of the paper's detectors has the last word."""
        forms = set(map(form_key, knowledge.senses["abbreviation"].to_pylist()))
        self._describer = WordDescriber(forms=forms)
        self._sections = SectionFinder(knowledge.headers, self._describer)
        self._abbreviations = AbbreviationFinder(
            knowledge.senses, self._sections.names, knowledge.min_confidence, WordDescriber()
        )
        self._concepts = ConceptFinder(knowledge.terms, self._wordings)
        self._cues = CueFinder(knowledge.cues, knowledge.site_cues, self._wordings)

        known = stems_of(knowledge.terms["term"]) | stems_of(knowledge.senses["sense"])
        speller = Speller(
            stems_of(knowledge.terms.filter(pc.less_equal(knowledge.terms["source_rank"], _CORE_RANK))["term"])
        )
        self._describer = WordDescriber(known.__contains__, speller.corrected, forms, is_candidate)

    def read(self, note_keys: pa.Array, texts: pa.Array) -> Reading:
        analysis = self._analyse(texts)
        text, offsets = analysis.notes.text, Offsets(analysis.notes.text)

        def table(starts: np.ndarray, ends: np.ndarray, **columns: pa.Array | np.ndarray) -> pa.Table:
            notes, start_chars, end_chars = offsets.in_notes(starts, ends)
            place = {"note_key": note_keys.take(notes), "start_char": start_chars, "end_char": end_chars}
            return pa.table(place | columns)

        found = analysis.sections
        sections = table(found["start"], found["end"], section=self._section_names(found["section"]))

        tokens = analysis.expanded.tokens
        causes = self._judge(analysis.mentions, analysis)
        is_finding = causes[:, NOT_FINDING, 1] == 0
        found, causes = analysis.mentions.compress(is_finding), causes.compress(is_finding, axis=0)
        starts, ends = tokens["start"][found["first"]], tokens["end"][found["last"]]
        mentions = table(
            starts,
            ends,
            text=text.slices(starts, ends),
            concept_key=_nullable(found["concept"]),
            **self._context_columns(text, tokens, found, causes),
        )

        found, tokens = analysis.abbreviations, analysis.notes.tokens
        starts, ends = tokens["start"][found["first"]], tokens["end"][found["last"]]
        has_sense = (found["sense"] != MISSING) | (found["status"] == DEFINED)
        abbreviations = table(
            starts,
            ends,
            text=text.slices(starts, ends),
            sense_key=_nullable(found["sense"], self._abbreviations.sense_keys),
            definition=_definition_texts(analysis),
            confidence=pa.array(found["confidence"].round(2), mask=~has_sense),
            is_detected=found["status"] != ONLY_CANDIDATE,
        )
        return Reading(sections, mentions, abbreviations)

    def judge_spans(self, texts: pa.Array, given: pa.ListArray) -> pa.ListArray:
        """Adds text, section, flags and cue to each note's list of start_char and end_char from another tool."""
        analysis = self._analyse(texts)
        text, tokens, offsets = analysis.notes.text, analysis.expanded.tokens, Offsets(analysis.notes.text)
        notes = np.repeat(np.arange(len(given)), pc.list_value_length(given).to_numpy())
        place = {name: given.flatten().field(name) for name in ("start_char", "end_char")}
        first_bytes = offsets.in_batch(notes, place["start_char"].to_numpy())
        end_bytes = np.maximum(offsets.in_batch(notes, place["end_char"].to_numpy()), first_bytes)
        spans = np.zeros(len(notes), MENTION)
        innermost = max(len(tokens) - 2, 0)  # the last token that is not the closing edge
        spans["first"] = np.searchsorted(tokens["end"], first_bytes, side="right").clip(0, innermost)
        spans["last"] = (np.searchsorted(tokens["start"], end_bytes) - 1).clip(spans["first"], innermost)
        spans["anchor"] = anchors_of(spans, analysis.mentions)
        drugs = analysis.mentions["first"][analysis.mentions["is_drug"] != 0]
        spans["is_drug"] = np.isin(spans["first"], drugs)
        causes = self._judge(spans, analysis)
        columns = place | {"text": text.slices(first_bytes, end_bytes)}
        columns |= self._context_columns(text, tokens, spans, causes)
        judged = pa.StructArray.from_arrays(list(map(pa.array, columns.values())), list(columns))
        return pa.ListArray.from_arrays(pc.subtract(given.offsets, given.offsets[0]), judged)

    def _analyse(self, texts: pa.Array) -> _Analysis:
        notes = Tokenized.of(texts, self._describer)
        mark_sentences(notes.tokens, notes.words)
        sections = self._sections.find(notes)
        definitions = find_definitions(notes)
        abbreviations = self._abbreviations.find(notes, definitions)
        expanded = self._abbreviations.expand(notes, abbreviations, definitions)
        mentions = self._concepts.find(expanded)
        return _Analysis(notes, sections, definitions, abbreviations, expanded, mentions)

    def _judge(self, spans: np.ndarray, analysis: _Analysis) -> np.ndarray:
        return judge(spans, analysis.expanded.tokens, self._cues.find(analysis.expanded, spans), analysis.sections)

    def _wordings(self, phrases: pa.Array) -> tuple[Tokenized, Tokenized]:
        """Phrases as written, and as they would reach the matcher in a note: `GI bleed` with GI expanded."""
        written = Tokenized.of(phrases, self._describer)
        no_definitions = np.empty(0, DEFINITION)
        found = self._abbreviations.find(written, no_definitions)
        return written, self._abbreviations.expand(written, found, no_definitions)

    def _section_names(self, numbers: np.ndarray) -> pa.Array:
        return pa.array([None, *self._sections.names[1:]], pa.string()).take(np.ascontiguousarray(numbers))

    def _context_columns(
        self, text: Text, tokens: np.ndarray, spans: np.ndarray, causes: np.ndarray
    ) -> dict[str, pa.Array | np.ndarray]:
        flags = {f"is_{flag}": causes[:, number, 1] > 0 for number, flag in enumerate(FLAGS)}
        return {
            "section": self._section_names(tokens["section"][spans["first"]]),
            **flags,
            "cue": cue_texts(text, causes),
        }


def stems_of(phrases: pa.ChunkedArray) -> set[str]:
    return set(map(stem, tokenize(Text.of(phrases))[1].spelled()))


def _nullable(numbers: np.ndarray, keys: np.ndarray | None = None) -> pa.Array:
    """Null for MISSING; `keys` renumbers the rest."""
    return pa.array(np.ascontiguousarray(numbers) if keys is None else keys[numbers], mask=numbers == MISSING)


def _definition_texts(analysis: _Analysis) -> pa.Array:
    tokens, definitions = analysis.notes.tokens, analysis.definitions
    texts = analysis.notes.text.slices(tokens["start"][definitions["first"]], tokens["end"][definitions["last"]])
    return pc.replace_substring_regex(texts, r"\s+", " ").take(_nullable(analysis.abbreviations["definition"]))
