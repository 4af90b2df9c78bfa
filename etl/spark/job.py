"""Sets up one build on Spark, and clears up after it."""

import warnings
from collections.abc import Sequence
from contextlib import ExitStack, closing

from pyspark.sql import SparkSession

from etl.build.plan import Plan
from etl.database import Database
from etl.load.erased import Erased
from etl.progress import log
from etl.spark.cluster import ClusterBuild
from etl.spark.folders import scratch_folder
from etl.spark.runner import SparkBuild
from etl.spark.session import private_session, started_session
from etl.spark.source import open_notes


def build_on_spark(
    database: Database, tables: Sequence[str], master: str | None, spark: SparkSession | None, notes: str
) -> list[str]:
    with ExitStack() as stack, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")  # only Arrow is used
        # First in, so that it is removed after the executors have stopped writing to it.
        scratch = stack.enter_context(scratch_folder(database))
        spark = spark or stack.enter_context(started_session(master, database.settings))
        session = stack.enter_context(private_session(spark))
        build: SparkBuild
        if notes:
            if database.rows("FROM notes LIMIT 1"):
                log.warning("The warehouse's own notes are left out of this build")
            build = ClusterBuild(database, session, scratch, open_notes(spark, session, notes, Erased(database)))
        else:
            build = SparkBuild(database, Plan(database), session, scratch)
        return stack.enter_context(closing(build)).run(tables)
