"""Notes whose abbreviations are labelled: as JSON Lines with offsets, or inline as `{{form|sense|other wording}}`."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from etl.errors import EtlError
from etl.readers.bad_rows import BadRows
from etl.readers.json_lines import read_objects
from etl.readers.streams import open_utf8, read_start

_INLINE_LABEL = re.compile(r"\{\{([^{}|\n]+)(?:\|([^{}\n]*))?\}\}")
_NOTE_BREAK = re.compile(r"^---[ \t]*$\n?", re.MULTILINE)
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"')


class Label(NamedTuple):
    start: int
    end: int
    senses: tuple[str, ...]  # wordings of its one sense; none if only the span is labelled


class LabelledNote(NamedTuple):
    text: str
    labels: list[Label]

    def overlapped(self, start: int, end: int) -> list[Label]:
        return [label for label in self.labels if label.start < end and start < label.end]


def read_labels(path: Path, encoding: str = "utf-8") -> list[LabelledNote]:
    if _JSON_START.match(read_start(path, encoding, 4096)):
        notes = [_from_json(path, row, record) for row, record in read_objects(path, encoding, _Refusal())]
    else:
        with open_utf8(path, encoding) as stream:
            text = stream.read().decode("utf-8-sig").replace("\r\n", "\n")
        notes = [_from_inline(path, number, note) for number, note in enumerate(_NOTE_BREAK.split(text), 1)]
    if not any(note.labels for note in notes):
        raise EtlError(
            f"{path} labels no abbreviation. Mark each as {{{{BP|blood pressure}}}}, or use JSON Lines with "
            "text and abbreviations."
        )
    return [note for note in notes if note.text.strip()]


class _Refusal(BadRows):
    """A score on part of the labels would mislead, so no row can be skipped."""

    def report(self, path: Path, row: int | None, problem: str) -> None:
        raise EtlError(f"{path}, row {row}: {problem}. Correct it.")


def _from_json(path: Path, row: int, record: dict[str, Any]) -> LabelledNote:
    try:
        text = record["text"].encode().decode()  # refuses what is not text, and half characters
        labels = sorted(
            Label(
                _offset(label["start"]),
                _offset(label["end"]),
                _wordings(label.get("senses") or label.get("sense") or []),
            )
            for label in record["abbreviations"]
        )
    except (AttributeError, KeyError, TypeError, ValueError):
        raise EtlError(
            f"{path}, row {row}: a note needs text, and abbreviations as a list of start, end and senses. Correct it."
        ) from None
    if not all(0 <= label.start < label.end <= len(text) for label in labels):
        raise EtlError(f"{path}, row {row}: a label lies outside its note. Count characters from 0, end exclusive.")
    return LabelledNote(text, labels)


def _from_inline(path: Path, number: int, marked: str) -> LabelledNote:
    labels, n_removed = [], 0
    for match in _INLINE_LABEL.finditer(marked):
        start = match.start() - n_removed
        labels.append(Label(start, start + len(match[1]), _wordings((match[2] or "").split("|"))))
        n_removed += len(match[0]) - len(match[1])
    text = _INLINE_LABEL.sub(r"\1", marked)
    if "{{" in text or "}}" in text:
        raise EtlError(f"{path}, note {number}: a label is not written as {{{{form|sense}}}}. Correct it.")
    return LabelledNote(text, labels)


def _offset(number: str) -> int:
    """Data frames write 12 as 12.0."""
    return int(number.removesuffix(".0"))


def _wordings(senses: str | list[str]) -> tuple[str, ...]:
    return tuple(filter(None, (sense.strip() for sense in ([senses] if isinstance(senses, str) else senses))))
