"""The same build on Spark. `job.py` is the place to start. `external.py` and `transpile.py` need no PySpark."""

from importlib.util import find_spec

from etl.errors import EtlError

WHAT_TO_INSTALL = (
    'Spark needs PySpark (pip install "clinical-etl[spark]") and Java 17 or 21, on the PATH or named by JAVA_HOME.'
)


def check_engine(engine: str, master: str | None, spark: object, notes: object, tables: tuple[str, ...]) -> None:
    if engine not in ("duckdb", "spark"):
        raise EtlError(f"There is no engine {engine!r}. Choose duckdb or spark.")
    if engine == "duckdb" and (master or spark or notes):
        raise EtlError("--master, --notes and a Spark session are for Spark. Add --engine spark.")
    if master and spark:
        raise EtlError("A Spark session already has its master. Pass one or the other.")
    if notes and tables:
        raise EtlError("--notes builds every table that is out of date. Leave out the tables' names.")
    if engine == "spark" and not find_spec("pyspark"):
        raise EtlError(f"PySpark is not installed. {WHAT_TO_INSTALL}")
