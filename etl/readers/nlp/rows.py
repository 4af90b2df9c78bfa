"""The rows that every reader of NLP output yields, and what it is given to make them."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from etl.readers.bad_rows import BadRows
from etl.readers.nlp.modifiers import NOTHING_SAID, Flags, Modifiers

Record = TypeVar("Record")

_CUI = re.compile(r"(?:UMLS(?:_CUI)?:)?(C\d{7})", re.IGNORECASE)
_LARGEST_OFFSET = 2**30


@dataclass(slots=True)
class Mention:
    concept_id: str
    start: int | None = None
    end: int | None = None
    text: str | None = None
    name: str | None = None  # of the concept. Names are exported, so never the note's own words
    category: str | None = None
    semantic_types: tuple[str, ...] = ()
    section: str | None = None
    flags: Flags = NOTHING_SAID


@dataclass(slots=True)
class Document:
    """A tool's output for one note, or a run of its rows."""

    source: str
    mentions: list[Mention] = field(default_factory=list)
    given_id: str | None = None  # a note id or a path; None leaves it to the file's name
    text: str | None = None  # the tool's copy of the note, in whose characters the offsets then count
    patient_id: str | None = None
    encounter_id: str | None = None
    n_uncoded: int = 0  # findings that the tool gave no concept


@dataclass(frozen=True)
class OutputFile:
    path: Path
    encoding: str
    bad_rows: BadRows
    modifiers: Modifiers

    def convert(
        self, records: Iterable[tuple[int | None, Record]], to_documents: Callable[[Record], Iterable[Document]]
    ) -> Iterator[Document]:
        """A record that lacks a field, or has one of the wrong kind, is a bad row."""
        for number, record in records:
            try:
                documents = list(to_documents(record))
            except (LookupError, TypeError, ValueError, AttributeError):
                self.bad_rows.report(self.path, number, "a field that this format needs is missing or malformed")
            else:
                yield from documents


def concept_id(code: str) -> str:
    """UMLS codes lose their prefix; others stay as they are."""
    if not code.strip():
        raise ValueError("no code")
    found = _CUI.fullmatch(code)
    return found[1].upper() if found else code


def offset(value: str) -> int:
    """Data frames write a whole number as 12.0."""
    number = int(value.removesuffix(".0"))
    if abs(number) > _LARGEST_OFFSET:
        raise ValueError("not an offset")
    return number


def optional_text(value: Any) -> str | None:
    if value is not None and not isinstance(value, str):
        raise TypeError("not text")
    return value or None
