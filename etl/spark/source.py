"""Notes in a Spark table or Parquet location, as the rows that `etl load notes` would have made of them."""

import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path

import pyarrow as pa
from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql
from pyspark.sql.pandas.types import from_arrow_schema

from etl.build.fingerprints import fingerprint
from etl.errors import EtlError
from etl.load.erased import Erased
from etl.load.ledger import Load
from etl.load.note_rows import SCHEMA, NoteRows
from etl.progress import log
from etl.readers.bad_rows import BadRows
from etl.readers.header import Wanted
from etl.readers.notes import COLUMNS, TOO_LONG, NoteSource
from etl.readers.parquet import as_text
from etl.spark.folders import uri, without_globs
from etl.spark.workers import quoting_nothing

_WANTED = Wanted(COLUMNS, required=("text", "note_id"))
_LOAD_ID = 0  # no load has it
_NOT_NEGATIVE = (1 << 63) - 1  # negative keys are for NLP documents without a note


@dataclass(frozen=True)
class ClusterNotes:
    name: str
    rows: DataFrame
    n_notes: int
    fingerprint: str


def open_notes(spark: SparkSession, session: SparkSession, name: str, erased: Erased) -> ClusterNotes:
    """`name` is looked up in the user's `spark`, and the rows belong to the build's `session`. Reads them once."""
    given = _find(spark, session, name)
    positions = _WANTED.positions(name, given.columns)
    columns = {ours: given.columns[position] for ours, position in positions.items()}
    described = (ours if ours == theirs else f"{theirs} as {ours}" for ours, theirs in columns.items())
    log.info("Checking %s, with %s", name, ", ".join(described))
    given = given.select([given[position].alias(column) for column, position in positions.items()])
    notes = given.mapInArrow(partial(_as_notes, name, erased), from_arrow_schema(SCHEMA))
    # Two of 100 million ids have the same hash about one time in 2,000. Another seed parts them.
    for seed in count():
        rows = notes.withColumn("note_key", sql.xxhash64(sql.lit(seed), "note_id").bitwiseAND(_NOT_NEGATIVE))
        # A hash of NULL changes nothing, so JSON is what tells which column a value is in.
        content = sql.xxhash64(sql.to_json(sql.struct([column for column in SCHEMA.names if column != "text"])))
        ((n_notes, n_ids, n_keys, total),) = rows.agg(
            sql.count("*"),
            sql.count_distinct("note_id"),
            sql.count_distinct("note_key"),
            sql.sum(content.cast("decimal(38, 0)")),
        ).collect()
        if not n_notes:
            raise EtlError(f"{name} holds no note with text. Check the name and the column of text.")
        if n_ids < n_notes:
            raise EtlError(
                f"{n_notes - n_ids:,} note(s) in {name} have the id of another. Give --notes a view without them."
            )
        if n_keys == n_ids:
            break
    return ClusterNotes(name, rows, n_notes, fingerprint(n_notes, total))


def _find(spark: SparkSession, session: SparkSession, name: str) -> DataFrame:
    try:
        if Path(name).exists():
            return session.read.parquet(without_globs(uri(Path(name))))
        if "/" in name or name.endswith(".parquet"):
            return session.read.parquet(name)
        # Only a global view is seen by both sessions. The DataFrame outlives it.
        bridge = f"etl_{uuid.uuid4().hex}"
        spark.table(name).createGlobalTempView(bridge)
        try:
            return session.table(f"{spark.conf.get('spark.sql.globalTempDatabase')}.{bridge}")
        finally:
            spark.catalog.dropGlobalTempView(bridge)
    except AnalysisException as error:
        raise EtlError(
            f"Spark cannot open {name} ({error.getCondition()}). "
            "--notes takes a table of Spark's catalog, or the location of Parquet files."
        ) from None


class _Partition(NoteSource):
    def batches(self, bad_rows: BadRows) -> Iterator[pa.RecordBatch]:
        """No task sees the whole column of dates, so none may guess whether the day or the month comes first."""
        raise _bad_date(self.path)


def _as_notes(name: str, erased: Erased, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    with quoting_nothing():
        path, bad_rows = Path("--notes"), BadRows(skip=True)
        load = Load(_LOAD_ID, "notes", path, "", bad_rows)
        rows = NoteRows(load, _Partition(path, "parquet", "utf-8", {}), erased, 0, "", None)
        for batch in batches:
            cells = {column: as_text(path, column, batch[column]) for column in batch.schema.names}
            notes = rows.notes_in(_WANTED.batch(cells, pa.repeat(0, len(batch))))
            if any(problem == TOO_LONG for _, _, problem in bad_rows.found):
                raise EtlError(f"{name} has a row where {TOO_LONG}. Give --notes a view that leaves it out.")
            if bad_rows.found:
                raise _bad_date(path)
            yield notes


def _bad_date(path: Path) -> EtlError:
    return EtlError(
        f"{path}: a note's date cannot be read, or does not tell day from month. "
        "Give --notes a view in which that column is a DATE."
    )
