"""Scores the extractor against labelled notes: the mentions that it finds, and its flags on the labelled spans."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from etl.api import Warehouse
from etl.build.knowledge import load_site
from etl.errors import EtlError
from etl.evaluate.scratch import built_from
from etl.output.page import Page, Table, one_line
from etl.readers.bad_rows import BadRows
from etl.readers.json_lines import read_objects
from etl.settings import FLAGS
from etl.text.site import Site

SCORED_CATEGORIES = ("disease", "symptom")
_SPANS = pa.list_(pa.struct({"start_char": pa.int32(), "end_char": pa.int32()}))
_CHARACTERS_BEFORE, _CHARACTERS_AFTER = 70, 40


class Span(NamedTuple):
    start: int
    end: int
    category: str = ""
    flags: dict[str, bool] = {}  # only those that were labelled, or judged
    cue: str = ""


class Note(NamedTuple):
    note_id: str
    text: str
    labels: list[Span]


@dataclass
class Score:
    """Under overlap one mention can match two labels, so the right answers are counted from each side."""

    n_labelled: int = 0
    n_found: int = 0
    missed: list[tuple[Note, Span]] = field(default_factory=list)
    extra: list[tuple[Note, Span]] = field(default_factory=list)

    @property
    def precision(self) -> float | None:
        return 1 - len(self.extra) / self.n_found if self.n_found else None

    @property
    def recall(self) -> float | None:
        return 1 - len(self.missed) / self.n_labelled if self.n_labelled else None

    @property
    def f1(self) -> float | None:
        if self.precision and self.recall:
            return 2 * self.precision * self.recall / (self.precision + self.recall)
        return 0.0 if self.n_found or self.n_labelled else None


def evaluate_mentions(warehouse: Warehouse, path: Path, *, errors: bool) -> Page:
    scores = score_extractor(warehouse, read_labelled(path))
    rows = [
        (task, score.n_labelled, score.n_found, *(x and round(x, 3) for x in (score.precision, score.recall, score.f1)))
        for task, score in scores.items()
    ]
    title = "Scores: mentions by overlap, flags on the labelled spans"
    page = Page([Table(("task", "labelled", "found", "precision", "recall", "f1"), rows, title)])
    if errors:
        columns = ("task", "error", "note_id", "start_char", "before", "text", "after", "cue")
        page.add(Table(columns, list(error_rows(scores)), "Errors (these quote the notes)"))
    return page


def score_extractor(warehouse: Warehouse, notes: Sequence[Note]) -> dict[str, Score]:
    """A score for `mentions` and for each flag, where the notes are labelled for it."""
    found: list[list[Span]] = [[] for _ in notes]
    with built_from(warehouse, [note.text for note in notes], ["mentions"]) as scratch:
        for place, start, end, category in scratch.rows(
            "SELECT DISTINCT note_id::INTEGER, start_char, end_char, category FROM mentions ORDER BY ALL"
        ):
            found[place].append(Span(start, end, category))
        judged = judge_labels(load_site(scratch), notes)
    return score_mentions(notes, found) | score_flags(notes, judged)


def judge_labels(site: Site, notes: Sequence[Note]) -> list[list[Span]]:
    """Each label's span with our flags, by the path that fills them in for loaded NLP output."""
    given = pa.array([[(span.start, span.end) for span in note.labels] for note in notes], _SPANS)
    return [
        [
            Span(row["start_char"], row["end_char"], "", {flag: row[f"is_{flag}"] for flag in FLAGS}, row["cue"] or "")
            for row in rows
        ]
        for rows in site.judge_spans(pa.array([note.text for note in notes], pa.string()), given).to_pylist()
    ]


def score_mentions(notes: Sequence[Note], found: Sequence[Sequence[Span]]) -> dict[str, Score]:
    """Labels with no category mark a sample of spans for their flags, and say nothing of what else a note holds."""
    if not any(span.category for note in notes for span in note.labels):
        return {}
    score = Score()
    for note, mentions in zip(notes, found, strict=True):
        labels, mentions = ([s for s in spans if s.category in SCORED_CATEGORIES] for spans in (note.labels, mentions))
        score.n_labelled += len(labels)
        score.n_found += len(mentions)
        score.missed += ((note, span) for span in _without_overlap(labels, mentions))
        score.extra += ((note, span) for span in _without_overlap(mentions, labels))
    return {"mentions": score}


def score_flags(notes: Sequence[Note], judged: Sequence[Sequence[Span]]) -> dict[str, Score]:
    scores: dict[str, Score] = {}
    for note, answers in zip(notes, judged, strict=True):
        for label, answer in zip(note.labels, answers, strict=True):
            for flag, is_labelled in label.flags.items():
                score = scores.setdefault(flag, Score())
                score.n_labelled += is_labelled
                score.n_found += answer.flags[flag]
                if is_labelled != answer.flags[flag]:
                    (score.missed if is_labelled else score.extra).append((note, answer))
    return {flag: scores[flag] for flag in FLAGS if flag in scores}


def error_rows(scores: dict[str, Score]) -> Iterator[tuple[Any, ...]]:
    for task, score in scores.items():
        for error, cases in (("missed", score.missed), ("extra", score.extra)):
            for note, span in cases:
                before = note.text[max(span.start - _CHARACTERS_BEFORE, 0) : span.start]
                parts = before, note.text[span.start : span.end], note.text[span.end : span.end + _CHARACTERS_AFTER]
                yield task, error, note.note_id, span.start, *map(one_line, parts), span.cue


def read_labelled(path: Path) -> list[Note]:
    # Skipping only gathers the faults here: the usual remedy, --skip-bad-rows, would change the score.
    notes, bad_rows = [], BadRows(skip=True)
    for number, record in read_objects(path, "utf-8", bad_rows):
        try:
            notes.append(_note(record, number))
        except ValueError as problem:
            bad_rows.report(path, number, str(problem))
    for _, row, fault in bad_rows.found:
        raise EtlError(f"{path}, row {row}: {fault}. Correct it; `etl evaluate mentions --help` gives the layout.")
    if not any(note.labels for note in notes):
        raise EtlError(f"{path} labels no mention. `etl evaluate mentions --help` gives the layout.")
    return notes


def _note(record: dict[str, Any], number: int) -> Note:
    text, labels = record.get("text"), record.get("mentions")
    if not isinstance(text, str) or not isinstance(labels, list):
        raise ValueError("it needs a `text` and a list of `mentions`")
    if text.encode(errors="ignore").decode() != text:
        raise ValueError("its text holds half of a Unicode character (a lone surrogate)")
    return Note(str(record.get("note_id") or number), text, [_label(label, len(text)) for label in labels])


def _label(label: Any, text_length: int) -> Span:
    start, end = (str(label.get(key)).removesuffix(".0") if isinstance(label, dict) else "" for key in ("start", "end"))
    if not (start.isdecimal() and end.isdecimal() and int(start) < int(end) <= text_length):
        raise ValueError("a mention's `start` and `end` are not a range of characters within the text")
    flags = {flag: label[flag] for flag in FLAGS if label.get(flag) is not None}
    if not all(isinstance(value, bool) for value in flags.values()):
        raise ValueError("a mention has a flag that is neither true nor false")
    return Span(int(start), int(end), str(label.get("category") or "").lower(), flags)


def _without_overlap(spans: Sequence[Span], others: Sequence[Span]) -> list[Span]:
    covered = {at for other in others for at in range(other.start, other.end)}
    return [span for span in spans if covered.isdisjoint(range(span.start, span.end))]
