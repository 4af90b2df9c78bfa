"""`etl export`: tables as CSV for spreadsheets, or as Parquet."""

import codecs
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from etl.build.fingerprints import has_unbuilt_loads
from etl.database import Database
from etl.errors import EtlError
from etl.load.ledger import content_hash
from etl.output.page import FORMULA_START
from etl.output.sharing import KNOWLEDGE_TABLES, WITHOUT_PATIENT_DATA, shareable
from etl.progress import log
from etl.readers.bad_rows import BadRows
from etl.readers.senses import read_senses

_ROWS_PER_BATCH = 1 << 15


def export(
    database: Database, tables: Sequence[str], out: Path, *, format: str, min_cell: int, raw: bool
) -> list[Path]:
    if format not in ("csv", "parquet"):
        raise EtlError(f"Cannot export as {format!r}. Choose csv or parquet.")
    public = database.rows(
        "SELECT table_name FROM information_schema.tables WHERE table_catalog = 'warehouse' "
        "AND table_schema = 'main' AND NOT starts_with(table_name, '_') ORDER BY 1"
    )
    for table in tables:
        if (table,) not in public:
            raise EtlError(f"There is no table {table}. Choose from: {', '.join(name for (name,) in public)}.")
    if not tables:
        is_split = database.rows("FROM associations_by_group LIMIT 1")
        tables = [table for table in KNOWLEDGE_TABLES if is_split or table != "associations_by_group"]
    queries = {table: shareable(database, table, min_cell) for table in tables}
    for table in tables:
        _check_may_replace(database, table, out / f"{table}.{format}")
    warn_of_unbuilt_loads(database)

    out.mkdir(parents=True, exist_ok=True)
    paths = []
    for table, query in queries.items():
        if "rank" in (schema := database.arrow(f"{query} LIMIT 0").schema).names:
            order = [name for name in ("group_name", "relation", "disease", "subject") if name in schema.names]
            query += f" ORDER BY {', '.join(order)}, rank, COLUMNS('_id$')"
        elif table in ("abbreviation_senses", "concept_terms"):
            query += " ORDER BY ALL"
        paths.append(out / f"{table}.{format}")
        with replacing(paths[-1]) as file:
            _write(file, database.batches(query, _ROWS_PER_BATCH), schema, format, raw)
        if table not in WITHOUT_PATIENT_DATA:
            log.warning("%s holds patient data. Keep it where the notes may be kept.", paths[-1])
    return paths


def _check_may_replace(database: Database, table: str, path: Path) -> None:
    """An earlier export can be made again. An input file and a reviewer's answers cannot."""
    if not path.is_file():
        return
    if table == "unresolved_abbreviations":
        is_loaded = database.rows("FROM loads WHERE file_hash = ?", [content_hash(path)])
        if not is_loaded and any(row.sense for row in read_senses(path, "review", "utf-8", BadRows())):
            raise EtlError(
                f"{path} has answers that are not loaded. Run `etl load abbreviations {path}` first, "
                "or pass another folder with --out."
            )
    elif database.rows("FROM loads WHERE path = ?", [str(path.resolve())]):
        raise EtlError(f"The export would replace {path}, which you loaded. Pass another folder with --out.")


def warn_of_unbuilt_loads(database: Database) -> None:
    if has_unbuilt_loads(database):
        log.warning("Something was loaded after the last build, and is not in these tables. Run `etl build`.")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A failed export leaves the earlier file."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with draft.open("wb") as file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _write(file: BinaryIO, batches: Iterator[pa.RecordBatch], schema: pa.Schema, format: str, raw: bool) -> None:
    is_for_spreadsheet = format == "csv" and not raw
    if is_for_spreadsheet:
        file.write(codecs.BOM_UTF8)  # without it Excel reads UTF-8 as the local code page
    with (pyarrow.csv.CSVWriter if format == "csv" else pyarrow.parquet.ParquetWriter)(file, schema) as writer:
        for batch in batches:
            columns = map(_guarded, batch.columns) if is_for_spreadsheet else batch.columns
            writer.write_batch(pa.record_batch(list(columns), schema=schema))


def _guarded(column: pa.Array) -> pa.Array:
    if not pa.types.is_string(column.type):
        return column
    return pc.if_else(
        pc.match_substring_regex(column, FORMULA_START), pc.binary_join_element_wise("'", column, ""), column
    )
