"""A build whose per-note work runs on Spark. Every other model, and the publishing, stay with DuckDB."""

from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any, cast

import pyarrow as pa
import pyarrow.dataset
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.functions import arrow_udf
from pyspark.sql.pandas.types import to_arrow_schema, to_arrow_type
from pyspark.sql.types import DataType, StructType

from etl import functions
from etl.build import fingerprints, knowledge, reading
from etl.build.models import READ_TABLES, Model
from etl.build.plan import Plan
from etl.build.runner import Build
from etl.database import Database, QueryError, literal
from etl.spark import workers
from etl.spark.folders import uri, without_globs
from etl.spark.session import explained
from etl.spark.transpile import runs_on_spark, spark_sql, spark_type

# Spark shares a file out by row group, and a note is long.
_NOTES_PER_ROW_GROUP = 2048
_ROWS_PER_ROW_GROUP = 1 << 17


class SparkBuild(Build):
    """For the warehouse's own notes. Every table comes back, so either engine can carry on from the other."""

    def __init__(self, database: Database, plan: Plan, spark: SparkSession, scratch: Path) -> None:
        super().__init__(database, plan)
        self.spark = spark
        self.scratch = scratch
        self.on_spark: set[str] = set()  # the tables and functions that Spark's SQL can name

    def read_notes(self) -> None:
        try:
            with explained():
                self.read_on_spark()
        except QueryError as error:
            raise QueryError(f"Could not read the notes; the previous tables are unchanged. {error}") from None

    def read_on_spark(self) -> None:
        super().read_notes()

    def read_rounds(self, keys: range, n_notes: int) -> Iterator[reading.Round]:
        is_whole = n_notes == self.database.value("SELECT count(*) FROM notes")
        if is_whole:
            notes = self.table("notes")
        else:
            notes = self.send("new_notes", reading.notes_between(keys.start, keys.stop))
        folder = self.scratch / "read"
        self.extract(notes, uri(folder))
        if is_whole:
            self.use_extracted(uri(folder))
        rows = pyarrow.dataset.dataset(folder, to_arrow_schema(self._read_schema), partitioning="hive")
        is_of = pyarrow.dataset.field(workers.WHICH_TABLE)
        yield (
            keys.stop,
            [rows.scanner(self._read_columns(name).names, filter=is_of == name).to_reader() for name in READ_TABLES],
        )

    def build_model(self, model: Model) -> None:
        is_staged = self.stage.staged.get(model.name) == self.plan.fingerprints[model.name]
        if not runs_on_spark(model) or model.is_view or is_staged:
            super().build_model(model)
            return
        folder = self.scratch / model.name
        with explained():
            self.query(model).write.parquet(uri(folder))
            self.name(model.name, self.parquet(uri(folder)))
        self.bring_back(model.name, folder)

    def query(self, model: Model) -> DataFrame:
        for name in sorted(model.inputs):
            self.table(name)
        for name in functions.called_in(model.sql) - self.on_spark:
            self._register(name)
        return self.spark.sql(spark_sql(model.sql, model.name))

    def table(self, name: str) -> DataFrame:
        """Makes a table known to Spark, the first time that something there reads it."""
        if name not in self.on_spark:
            self.provide_table(name)
        return self.spark.table(name)

    def provide_table(self, name: str) -> None:
        model = self.plan.models.get(name)
        if model and model.is_view and runs_on_spark(model):
            self.name(name, self.query(model))
        else:
            self.provide_seeds({name})
            self.name(name, self.send(name, f"FROM {name}"))

    def name(self, name: str, rows: DataFrame) -> None:
        rows.createOrReplaceTempView(name)
        self.on_spark.add(name)

    def send(self, name: str, query: str) -> DataFrame:
        file = self.scratch / f"{name}.parquet"
        size = _NOTES_PER_ROW_GROUP if name in ("notes", "new_notes") else _ROWS_PER_ROW_GROUP
        self.database.execute(f"COPY ({query}) TO {literal(file)} (FORMAT parquet, ROW_GROUP_SIZE {size})")
        return self.parquet(self.share(file))

    def share(self, file: Path) -> str:
        """Where the executors find a file of the scratch folder."""
        return uri(file)

    def bring_back(self, name: str, folder: Path) -> None:
        with self.database.view_of("spark_rows", pyarrow.dataset.dataset(folder).scanner().to_reader()):
            self.stage.create_table(name, self.plan.fingerprints[name], "FROM spark_rows")

    def parquet(self, location: str) -> DataFrame:
        return self.spark.read.parquet(without_globs(location))

    def extract(self, notes: DataFrame, location: str) -> None:
        read = partial(workers.read_notes, self._shared_site, to_arrow_schema(self._read_schema))
        rows = notes.select("note_key", "text").mapInArrow(read, self._read_schema)
        rows.write.parquet(location, mode="overwrite", partitionBy=workers.WHICH_TABLE)

    def use_extracted(self, location: str) -> None:
        rows = self.spark.read.schema(self._read_schema).parquet(without_globs(location))
        for name in READ_TABLES:
            self.name(name, rows.where(rows[workers.WHICH_TABLE] == name).select(self._read_columns(name).names))

    def close(self) -> None:
        if "_shared_site" in vars(self):
            self._shared_site.knowledge.destroy()

    @cached_property
    def _shared_site(self) -> workers.SharedSite:
        return workers.SharedSite(
            self.spark.sparkContext.broadcast(self.site.knowledge),
            knowledge.content_fingerprint(self.database),
            fingerprints.of_product(),
        )

    @cached_property
    def _read_schema(self) -> StructType:
        fields = {field.name: field for name in READ_TABLES for field in self._read_columns(name)}
        return StructType(list(fields.values())).add(workers.WHICH_TABLE, "string")

    def _read_columns(self, name: str) -> StructType:
        return cast(StructType, _type(f"STRUCT({reading.READ_COLUMNS[name]})"))

    def _register(self, name: str) -> None:
        function = functions.FUNCTIONS[name]
        site = self._shared_site if functions.need_site({name}) else None
        takes: list[pa.DataType] = [to_arrow_type(_type(kind)) for kind in function.takes]
        gives = _type(function.gives)
        call = workers.sql_function(name, site, takes, to_arrow_type(gives))
        self.spark.udf.register(name, cast(Any, arrow_udf)(call, gives))
        self.on_spark.add(name)


def _type(duckdb_type: str) -> DataType:
    return DataType.fromDDL(spark_type(duckdb_type))
