"""Starts or borrows a Spark session, and rewrites its errors."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, cast

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.logger import PySparkLogger
from pyspark.sql import SparkSession

from etl.database import QueryError
from etl.errors import EtlError
from etl.settings import Settings, thread_count
from etl.spark import WHAT_TO_INSTALL
from etl.spark.workers import SAFE_MESSAGE

# What the transpiled SQL and the Arrow functions rely on, whatever the cluster's defaults are.
_SQL_OPTIONS = {
    "spark.sql.ansi.enabled": "true",  # an overflow fails
    "spark.sql.caseSensitive": "false",
    "spark.sql.parser.escapedStringLiterals": "false",
    "spark.sql.variable.substitute": "false",  # ${...} in a setting stays text
    "spark.sql.execution.arrow.useLargeVarTypes": "false",
    "spark.sql.execution.arrow.maxRecordsPerBatch": "2048",
    "spark.sql.files.ignoreCorruptFiles": "false",
    "spark.sql.files.ignoreMissingFiles": "false",
    "spark.sql.sources.partitionOverwriteMode": "static",
}


@contextmanager
def started_session(master: str | None, settings: Settings) -> Iterator[SparkSession]:
    """Every other option comes from Spark's own spark-defaults.conf."""
    if SparkSession.getActiveSession():
        raise EtlError("This process already has a Spark session. Pass it as spark=, and leave out master.")
    master = master or f"local[{thread_count(settings)}]"
    options = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false", "spark.log.level": "OFF"}
    if master.startswith("local"):
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        options["spark.driver.memory"] = f"{settings['memory_gb'] * 512:.0f}m"
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    try:
        spark = SparkSession.builder.master(master).appName("clinical-etl").config(map=dict(options)).getOrCreate()
    except (PySparkException, FileNotFoundError):
        raise EtlError(f"Spark's Java process did not start. {WHAT_TO_INSTALL}") from None
    except Py4JError as error:
        cause = "".join(str(error).splitlines()[1:2]).removeprefix(": ")
        raise EtlError(f"Spark did not start on {master}: {cause}. Check --master.") from None
    try:
        yield spark
    finally:
        spark.stop()


@contextmanager
def private_session(spark: SparkSession) -> Iterator[SparkSession]:
    """A session on the same cluster with views, functions and options of its own, so the user's stay as they are."""
    with _silenced(spark), explained():
        session = spark.newSession()
        changed_by_user = dict(spark.conf.getAll.items() - session.conf.getAll.items())
        for key, value in (changed_by_user | _SQL_OPTIONS).items():
            session.conf.set(key, value)
        yield session


@contextmanager
def explained() -> Iterator[None]:
    """Spark's errors quote the value at fault, which may be a note. Only their kind is passed on."""
    try:
        yield
    except (PySparkException, Py4JError) as error:
        raise QueryError(_explanation(error)) from None


def _explanation(error: Exception) -> str:
    details = str(error)
    if ours := SAFE_MESSAGE.search(details):
        return ours[1]
    if re.search(r"No module named '\w+'|Cannot run program|PYTHON_VERSION_MISMATCH", details):
        return (
            "The executors' Python cannot run clinical-etl. Install the same release with its spark extra on "
            "each of them, and name that Python in PYSPARK_PYTHON."
        )
    if "OutOfMemoryError" in details:
        return "Spark ran out of memory. Raise spark.executor.memory, or memory_gb for a local master."
    condition = error.getCondition() if isinstance(error, PySparkException) else None
    java_error = getattr(error, "java_exception", None)
    kind = condition or (java_error.getClass().getSimpleName() if java_error else type(error).__name__)
    return (
        f"The Spark job failed ({kind}). The details may quote a note and are withheld. Check that every executor "
        "can read the notes and write to spark.scratch or spark.output; the executors' logs say more."
    )


@contextmanager
def _silenced(spark: SparkSession) -> Iterator[None]:
    """Spark logs each failed task's error to the console."""
    context = spark.sparkContext
    level = cast(Any, context)._jvm.org.apache.logging.log4j.LogManager.getRootLogger().getLevel().toString()
    context.setLogLevel("OFF")
    with ExitStack() as stack:
        for name in ("SQLQueryContextLogger", "DataFrameQueryContextLogger"):
            logger = PySparkLogger.getLogger(name)
            stack.callback(setattr, logger, "disabled", logger.disabled)
            logger.disabled = True
        yield
    # Not after a failure: the tasks that it cancelled repeat the error when they end, which may be much later.
    context.setLogLevel(level)
