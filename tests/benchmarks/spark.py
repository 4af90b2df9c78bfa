"""Times a whole build on both engines, and checks that their rows agree. docs/spark.md has the figures.

python -m tests.benchmarks.spark NOTES.csv
"""

import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

from etl import Warehouse
from etl.database import literal
from etl.output.page import Table
from tests.benchmarks.speed import measure
from tests.spark.digests import public_digests

BUILD = (
    "import etl, logging, sys; log = logging.getLogger('etl'); log.setLevel('DEBUG');"
    "log.addHandler(logging.StreamHandler()); etl.Warehouse(sys.argv[1], {settings!r}).build(**{options!r})"
)
FEW_NOTES = 200


def on_spark(n_executors, notes=None):
    return {}, {"engine": "spark", "master": f"local-cluster[{n_executors},1,4096]", "notes": notes}


def main(notes, folder):
    (folder / "spark-defaults.conf").write_text("spark.executor.memory 4g\n")
    os.environ["SPARK_CONF_DIR"] = str(folder)
    loaded, path = Warehouse(folder / "loaded.duckdb"), folder / "built.duckdb"
    n_notes = loaded.load("notes", notes)[0].n_rows
    every, few = str(folder / "notes.parquet"), str(folder / "few.parquet")
    with loaded.open() as database:
        megabytes = database.value("SELECT sum(strlen(text)) / 1e6 FROM notes")
        database.execute(f"COPY notes TO {literal(every)} (ROW_GROUP_SIZE 2048)")
        database.execute(f"COPY (FROM notes LIMIT {FEW_NOTES}) TO {literal(few)}")
    Warehouse(folder / "first.duckdb").run(few)  # the first run after installing compiles

    runs = {
        "DuckDB, 1 thread": ({"threads": 1}, {}),
        "DuckDB, 2 threads": ({"threads": 2}, {}),
        "Spark, 1 executor": on_spark(1),
        "Spark, 2 executors": on_spark(2),
        "Spark --notes, 2 executors": on_spark(2, every),
        f"the same on {FEW_NOTES} notes": on_spark(2, few),
    }
    rows, expected = [], None
    for name, (settings, options) in runs.items():
        if not options.get("notes"):
            shutil.copy(loaded.path, path)
        seconds, _, messages = measure(sys.executable, "-c", BUILD.format(settings=settings, options=options), path)
        reading = sum(map(float, re.findall(r"\bread_\w+: ([\d.]+) s$", messages, re.MULTILINE)))
        digests = public_digests(Warehouse(path))
        expected = expected or digests
        differing = [table for table in expected if digests.get(table) != expected[table]]
        agrees = "" if options.get("notes") == few else f"NO: {', '.join(differing)}" if differing else "yes"
        rows.append((name, round(seconds, 1), round(reading, 1), agrees))
        print(*rows[-1], file=sys.stderr)
        path.unlink()
        shutil.rmtree(f"{path}.spark", ignore_errors=True)
    title = f"{n_notes:,} notes, {megabytes:,.0f} MB of text, {len(expected)} public tables"
    print(Table(["build", "seconds", "of which reading", "same rows"], rows, title))
    return any(row[-1].startswith("NO") for row in rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        given = Path(sys.argv[1]).resolve()
        os.environ["PYTHONPATH"] = str(Path.cwd())
        os.chdir(scratch)
        sys.exit(main(given, Path(scratch)))
