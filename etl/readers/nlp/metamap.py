"""MetaMap and MetaMapLite: fielded MMI output, and JSON."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from etl.readers.nlp.modifiers import NOTHING_SAID, Flags, Modifiers
from etl.readers.nlp.names import type_ids
from etl.readers.nlp.parsing import read_json
from etl.readers.nlp.rows import Document, Mention, OutputFile, concept_id, offset, optional_text
from etl.readers.streams import read_lines

MMI_RECORD = re.compile(r"^[^|\n]*\|(MMI\|-?[\d.,]+|[AU]A)\|", re.MULTILINE)

_DUMMY_ID = re.compile(r"0{8}(\.tx)?|USER|")
_MMI_LINE = re.compile(r"[^|]*\|MMI\|[^|]*\|(?P<name>.*?)\|(?P<cui>C\w+)\|\[(?P<types>[^]|]*)\]\|(?P<rest>.*)")
_POSITIONS = re.compile(r"\[?\d+/[\d/,;\[\]]+")
_PIECE = re.compile(r"(\d+)/(\d+)")
# "term"-location-sentence-"text"-part of speech-negated. The quoted parts can hold anything.
_TRIGGER = re.compile(r'"-\w*-\d+-"(.{0,1000}?)"-[^"]{0,20}?-([01])(?=,"|\]?\|)')


def read_mmi(file: OutputFile) -> Iterator[Document]:
    def to_document(line: str) -> list[Document]:
        given_id, kind, _ = line.split("|", 2)
        mentions = [] if kind in ("AA", "UA") else list(_mmi_mentions(line, file.modifiers))
        return [Document("metamap", mentions, _real_id(given_id))]

    # Output that was captured from the screen opens with the command line.
    lines = (
        (number, line)
        for number, line in read_lines(file.path, file.encoding)
        if "|" in line or "metamap" not in line.lower()
    )
    return _joined(file.convert(lines, to_document))


def read_metamap_json(file: OutputFile) -> Iterator[Document]:
    def to_documents(value: Any) -> Iterator[Document]:
        if isinstance(value, list):
            return _joined(_lite_document(entity, file.modifiers) for entity in value)
        return (_full_document(entry["Document"], file.modifiers) for entry in value["AllDocuments"])

    return file.convert(read_json(file), to_documents)


def _joined(runs: Iterator[Document]) -> Iterator[Document]:
    """Joins neighbours with the same id. With none, the tool found nothing in the file's note."""
    document = next(runs, Document("metamap"))
    for run in runs:
        if run.given_id == document.given_id:
            document.mentions += run.mentions
        else:
            yield document
            document = run
    yield document


def _real_id(given: str | None) -> str | None:
    return None if given is None or _DUMMY_ID.fullmatch(given.strip()) else given.strip()


def _negation(value: Any, modifiers: Modifiers) -> Flags:
    return NOTHING_SAID if value is None else modifiers.flags("metamap", (("negated", str(value).lower()),))


def _extent(pieces: Sequence[tuple[str, str]]) -> tuple[int, int]:
    """From the first to the last of a mention's (start, length) pieces."""
    return min(offset(start) for start, _ in pieces), max(offset(start) + offset(length) for start, length in pieces)


def _mmi_mentions(line: str, modifiers: Modifiers) -> Iterator[Mention]:
    fields = _MMI_LINE.fullmatch(line)
    if not fields:
        raise ValueError("not an MMI line")
    # Old MetaMapLite has no location field, so the positions are known by their form.
    positions = [cell for cell in fields["rest"].split("|")[1:] if _POSITIONS.fullmatch(cell)][-1]
    groups = [group.split("],[") for group in positions.split(";") if group]
    triggers = _TRIGGER.findall(fields["rest"])
    if len(triggers) != len(groups):
        groups = [[place] for group in groups for place in group]
    if len(triggers) != len(groups):
        # Nothing tells which is where, so only what all the triggers agree on holds.
        answers = {negated for _, negated in triggers}
        triggers = [(None, answers.pop() if len(answers) == 1 else None)] * len(groups)
    types = type_ids(fields["types"].replace(" ", "").split(","))
    for (text, negated), group in zip(triggers, groups, strict=True):
        flags = _negation(negated, modifiers)
        for place in group:
            start, end = _extent(_PIECE.findall(place))
            yield Mention(fields["cui"], start, end, text, fields["name"] or None, semantic_types=types, flags=flags)


def _lite_document(entity: dict[str, Any], modifiers: Modifiers) -> Document:
    start, end = _extent([(entity["start"], entity["length"])])
    text, flags = optional_text(entity.get("matchedtext")), _negation(entity.get("negated"), modifiers)
    mentions = [
        Mention(
            concept_id(concept["cui"]),
            start,
            end,
            text,
            optional_text(concept.get("preferredname")),
            semantic_types=type_ids(concept.get("semantictypes", ())),
            flags=flags,
        )
        for concept in (evidence["conceptinfo"] for evidence in entity["evlist"])
    ]
    return Document("metamap", mentions, _real_id(entity.get("docid")))


def _full_document(output: dict[str, Any], modifiers: Modifiers) -> Document:
    document = Document("metamap")
    for utterance in output["Utterances"]:
        document.given_id = _real_id(utterance.get("PMID"))
        for phrase in utterance["Phrases"]:
            for mapping in phrase.get("Mappings", ()):
                document.mentions += (_candidate(found, phrase, modifiers) for found in mapping["MappingCandidates"])
    return document


def _candidate(candidate: dict[str, Any], phrase: dict[str, Any], modifiers: Modifiers) -> Mention:
    start, end = _extent([(piece["StartPos"], piece["Length"]) for piece in candidate["ConceptPIs"]])
    # The candidate's own words are the vocabulary's. The note's are in the phrase, if that is as long as it says.
    words, first = optional_text(phrase.get("PhraseText")) or "", offset(phrase.get("PhraseStartPos", "0"))
    is_verbatim = phrase.get("PhraseLength") == str(len(words)) and first <= start < end <= first + len(words)
    return Mention(
        concept_id(candidate["CandidateCUI"]),
        start,
        end,
        words[start - first : end - first] if is_verbatim else None,
        optional_text(candidate.get("CandidatePreferred")),
        semantic_types=type_ids(candidate.get("SemTypes", ())),
        flags=_negation(candidate.get("Negated"), modifiers),
    )
