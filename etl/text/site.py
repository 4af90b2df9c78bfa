"""The text functions, set up for one warehouse's vocabulary and settings."""

from functools import cached_property, partial

import pyarrow as pa

from etl.text.detectors import Detectors
from etl.text.reader import Knowledge, NoteReader, stems_of

__all__ = ["Knowledge", "Site"]


class Site:
    """Compiles each part on first use, because most builds and queries need only one of them, or none."""

    def __init__(self, knowledge: Knowledge) -> None:
        self.knowledge = knowledge

    @cached_property
    def reader(self) -> NoteReader:
        detector = self.knowledge.detector
        return NoteReader(self.knowledge, None if detector == "context" else partial(self.detectors.accepts, detector))

    @cached_property
    def detectors(self) -> Detectors:
        return Detectors(stems_of(self.knowledge.terms["term"]), self.knowledge.trees)

    def judge_spans(self, texts: pa.Array, spans: pa.ListArray) -> pa.Array:
        return self.reader.judge_spans(texts, spans)

    def is_abbreviation(self, words: pa.Array, frequencies: pa.Array, detectors: pa.Array) -> pa.Array:
        return self.detectors.is_abbreviation(words, frequencies, detectors)
