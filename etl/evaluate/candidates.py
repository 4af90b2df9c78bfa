"""Every word of some labelled notes, as the paper's detectors see it in a build."""

from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa

from etl.api import Warehouse
from etl.build.reading import in_small_batches
from etl.readers.abbreviation_labels import LabelledNote
from etl.text.reader import NoteReader
from etl.text.site import Site

_MOST_NOTES = 20_000  # of the warehouse's, evenly spaced; plenty for a frequency


class Candidate(NamedTuple):
    note: int
    start: int
    end: int
    text: str
    is_detected: bool  # by the default detector
    frequency: float  # occurrences per note


def candidates(warehouse: Warehouse, site: Site, notes: Sequence[LabelledNote]) -> list[Candidate]:
    """Frequencies come from the warehouse's notes, or from the labelled ones when it has none."""
    reader = NoteReader(site.knowledge, lambda word: True)
    texts = pa.array([note.text for note in notes], pa.string())
    corpus = _warehouse_texts(warehouse) or texts
    counts = {row["values"]: row["counts"] for row in _read(reader, corpus)["text"].value_counts().to_pylist()}
    found = _read(reader, texts).select(["note_key", "start_char", "end_char", "text", "is_detected"])
    return [Candidate._make([*row.values(), counts.get(row["text"], 0) / len(corpus)]) for row in found.to_pylist()]


def _warehouse_texts(warehouse: Warehouse) -> pa.Array | None:
    if not warehouse.path.exists():
        return None
    with warehouse.open() as database:
        step = database.value("SELECT count(*) FROM notes") // _MOST_NOTES + 1
        return database.arrow(f"SELECT text FROM notes WHERE note_key % {step} = 0")["text"].combine_chunks()


def _read(reader: NoteReader, texts: pa.Array) -> pa.Table:
    batches = in_small_batches([pa.record_batch({"note_key": range(len(texts)), "text": texts})])
    return pa.concat_tables(reader.read(batch["note_key"], batch["text"]).abbreviations for batch in batches)
