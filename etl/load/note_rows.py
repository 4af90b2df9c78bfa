"""Turns a reader's batches of text into rows of `notes`, and counts what it leaves out."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from etl.load.erased import Erased
from etl.load.ledger import Load
from etl.progress import Progress
from etl.readers.bad_rows import BadRows
from etl.readers.dates import DateReader
from etl.readers.notes import MAX_NOTE_MB, TOO_LONG, NoteSource

SCHEMA = pa.schema(
    {
        "note_id": pa.string(),
        "patient_id": pa.string(),
        "encounter_id": pa.string(),
        "note_type": pa.string(),
        "note_date": pa.date32(),
        "text": pa.string(),
        "text_hash": pa.string(),
        "note_key": pa.int64(),
        "load_id": pa.int32(),
    }
)
DETAILS = ("patient_id", "encounter_id", "note_type", "note_date")
MADE_UP_ID = r"note-[0-9a-f]{20}(-\d+)?$"

# How databases, SAS, R and pandas write a missing value. Taken as an id, it would join strangers into one patient.
_MISSING = pa.array(["", "null", "(null)", "na", "<na>", "n/a", "#n/a", "nan", "nat", "none", "\\n", "-", ".", "?"])
_YES = pa.array(["1", "1.0", "true", "y", "yes"])


class NoteRows:
    """A note's key is `first_key` plus its row number, so that a later query can name the row."""

    def __init__(
        self,
        load: Load,
        source: NoteSource,
        erased: Erased,
        first_key: int,
        id_prefix: str,
        date_format: str | None,
    ) -> None:
        self._load = load
        self._source = source
        self._erased = erased
        self._first_key = first_key
        self._id_prefix = id_prefix
        self._dates = DateReader(load.path, date_format, self._date_column)
        self._times_seen: Counter[int] = Counter()
        self._left_out: Counter[str] = Counter()

    def batches(self) -> Iterator[pa.RecordBatch]:
        progress = Progress(f"Loading {self._load.path.name}", self._source.plain_size())
        for batch in self._source.batches(self._load.bad_rows):
            progress.advance(batch["text"].nbytes)
            rows = self.notes_in(batch)
            if len(rows):
                yield rows

    def notes_in(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        return self._erased.leave_out(self._as_notes(self._usable(batch)))

    def remarks(self) -> list[str]:
        counts = {**self._left_out, "notes of removed patients": self._erased.n_left_out}
        return [f"{count:,} {what} left out" for what, count in counts.items() if count]

    def _usable(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        for what, column in (
            ("resources that are no notes", "is_other_resource"),
            ("notes entered in error", "is_error"),
        ):
            batch = self._leave_out(batch, pc.is_in(pc.utf8_lower(batch[column]), _YES), what)
        batch = self._leave_out(batch, pc.utf8_is_space(batch["text"]).fill_null(True), "empty notes")
        batch = self._refuse(batch, pc.greater(pc.binary_length(batch["text"]), MAX_NOTE_MB << 20), TOO_LONG)
        spellings = _tidy(batch["note_date"])
        dates = self._dates.read(spellings, batch["row_number"])
        batch = batch.set_column(batch.schema.get_field_index("note_date"), "note_date", dates)
        return self._refuse(batch, pc.and_(spellings.is_valid(), dates.is_null()), self._dates.problem)

    def _as_notes(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        texts = _bytes_of(batch["text"])
        details = [_tidy(batch[name]) if name != "note_date" else batch[name] for name in DETAILS]
        note_ids = _tidy(batch["note_id"])
        if note_ids.null_count:
            rows = zip(note_ids.to_pylist(), texts, *(column.to_pylist() for column in details), strict=True)
            note_ids = pa.array([given or self._make_id(text, rest) for given, text, *rest in rows], pa.string())
        columns = [
            pc.binary_join_element_wise(self._id_prefix, note_ids, ""),
            *details,
            batch["text"],
            pa.array(map(xxhash.xxh3_128_hexdigest, texts), pa.string()),
            pc.add(batch["row_number"], self._first_key),
            pa.repeat(pa.scalar(self._load.load_id, pa.int32()), len(batch)),
        ]
        return pa.record_batch(columns, schema=SCHEMA)

    def _make_id(self, text: memoryview, details: list[object]) -> str:
        """From the content alone, so that it holds when the export is moved, sorted, saved again or grows."""
        content = "\0".join(str(detail or "") for detail in details).encode() + b"\0" + bytes(text)
        digest = xxhash.xxh3_128_intdigest(content.replace(b"\r", b"")) >> 48
        self._times_seen[digest] += 1
        copy = self._times_seen[digest]
        return f"note-{digest:020x}" + (f"-{copy}" if copy > 1 else "")

    def _date_column(self) -> Iterator[pa.Array]:
        return (_tidy(batch["note_date"]) for batch in self._source.batches(BadRows(skip=True)))

    def _leave_out(self, batch: pa.RecordBatch, which: pa.Array, what: str) -> pa.RecordBatch:
        self._left_out[what] += which.true_count
        return _without(batch, which)

    def _refuse(self, batch: pa.RecordBatch, which: pa.Array, problem: str) -> pa.RecordBatch:
        for row in batch["row_number"].filter(which).to_pylist():
            self._load.bad_rows.report(self._load.path, row, problem)
        return _without(batch, which)


def _without(batch: pa.RecordBatch, which: pa.Array) -> pa.RecordBatch:
    return batch.filter(pc.invert(which)) if which.true_count else batch


def _tidy(cells: pa.Array) -> pa.Array:
    if cells.null_count == len(cells):
        return cells
    plain = pc.replace_substring(pc.replace_substring(cells, "\xa0", " "), "\0", "")
    trimmed = pc.utf8_trim_whitespace(plain)
    return pc.if_else(pc.is_in(pc.ascii_lower(trimmed), _MISSING), None, trimmed)


def _bytes_of(texts: pa.Array) -> list[memoryview]:
    """Views into Arrow's buffer: making Python strings would cost more than hashing them."""
    if not len(texts):
        return []
    _, offsets, data = texts.buffers()
    bounds = np.frombuffer(offsets, np.int32)[texts.offset : texts.offset + len(texts) + 1].tolist()
    view = memoryview(data)
    return [view[start:end] for start, end in pairwise(bounds)]
