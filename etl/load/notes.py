"""Loads notes."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from etl.database import Database, QueryError
from etl.load.erased import Erased
from etl.load.ledger import Load, record_load
from etl.load.note_rows import SCHEMA, NoteRows
from etl.load.note_versions import (
    drop_repeats,
    refuse_second_reading,
    settle_with_earlier_loads,
    tell_folders_apart,
)
from etl.readers.notes import is_text_file, recognise_notes, visible_files


def load_notes(
    database: Database,
    path: Path,
    *,
    format: str | None = None,
    encoding: str = "utf-8",
    text_column: str | None = None,
    id_column: str | None = None,
    patient_column: str | None = None,
    encounter_column: str | None = None,
    type_column: str | None = None,
    date_column: str | None = None,
    date_format: str | None = None,
    id_prefix: str = "",
    replace: bool = False,
    skip_bad_rows: bool = False,
) -> Load:
    """Loads a table, FHIR documents, a text file or a folder of them, in the caller's transaction."""
    choices = {
        "text": text_column or None,
        "note_id": id_column,
        "patient_id": patient_column,
        "encounter_id": encounter_column,
        "note_type": type_column,
        "note_date": date_column,
    }
    chosen = {column: header for column, header in choices.items() if header is not None}
    source = recognise_notes(path, format, encoding, chosen)

    def fill(load: Load) -> None:
        first_key = database.value("SELECT next_note_key FROM counters")
        rows = NoteRows(load, source, Erased(database), first_key, id_prefix, date_format)
        _insert(database, rows.batches())
        load.remarks += rows.remarks()
        if path.is_dir() and (n_others := sum(not is_text_file(file) for file in visible_files(path))):
            load.remarks.append(f"{n_others:,} files that are not .txt left out")
        database.execute(
            "UPDATE counters SET next_note_key = greatest(?, (SELECT max(note_key) + 1 FROM notes))",
            [first_key],
        )
        drop_repeats(database, load, first_key)
        if first_key:
            if source.format == "txt" and not id_prefix:
                tell_folders_apart(database, load, first_key, replace)
            settle_with_earlier_loads(database, load, first_key, replace)
            refuse_second_reading(database, load, first_key, chosen, id_prefix)
        load.n_rows = database.value("SELECT count(*) FROM notes WHERE note_key >= ?", [first_key])

    def is_outdated(load_id: int) -> bool:
        """A later load may have replaced the notes that this one is asked to put back."""
        last = "SELECT max(load_id) FROM loads WHERE kind = 'notes' AND json_exists(options, 'replace')"
        return replace and database.value(last) > load_id

    options = {
        "columns": chosen,
        "format": format,
        "encoding": encoding,
        "date_format": date_format,
        "id_prefix": id_prefix,
        "replace": replace,
        # The name is the id, so the same text under another name is another note.
        "name": path.name if source.format == "txt" and path.is_file() else None,
    }
    return record_load(database, "notes", path, options, fill, skip_bad_rows=skip_bad_rows, is_outdated=is_outdated)


def _insert(database: Database, batches: Iterator[pa.RecordBatch]) -> None:
    """One streaming statement, so that DuckDB compresses on every core while the file is read."""
    failures: list[BaseException] = []

    def watched() -> Iterator[pa.RecordBatch]:
        # DuckDB would hand the reader's error back as its own, without the message.
        try:
            yield from batches
        except (Exception, KeyboardInterrupt) as failure:
            failures.append(failure)
            raise

    try:
        database.insert("notes", pa.RecordBatchReader.from_batches(SCHEMA, watched()))
    except QueryError:
        if failures:
            raise failures[0] from None
        raise
