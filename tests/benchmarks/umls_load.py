"""Times loading MRCONSO against a bare read_csv into a table: python -m tests.benchmarks.umls_load FOLDER

A full-size release is generated in the folder if it has none.
"""

import sys
import tempfile
import time
from pathlib import Path

import duckdb

from etl.database import open_database
from etl.load.umls import load_umls
from etl.settings import read_settings
from tests.benchmarks.generate_umls import generate


def bare_read_csv(mrconso, target):
    columns = {f"column_{number}": "VARCHAR" for number in range(19)}
    with duckdb.connect(target) as connection:
        connection.execute(
            f"""
            SET enable_progress_bar = false;
            CREATE TABLE mrconso AS
            FROM read_csv(?, delim='|', header=false, quote='', escape='', auto_detect=false, columns={columns})
            """,
            [str(mrconso)],
        )


def our_load(mrconso, target):
    with open_database(target, read_settings(), write=True) as database, database.transaction():
        print(*load_umls(database, mrconso).remarks, sep="\n")


def main(folder):
    mrconso = folder / "MRCONSO.RRF"
    if not mrconso.exists():
        generate(folder)
    print(f"MRCONSO: {mrconso.stat().st_size / 1e9:.2f} GB")
    seconds = []
    for load in our_load, bare_read_csv:
        with tempfile.TemporaryDirectory() as scratch:
            started, cpu_started = time.perf_counter(), time.process_time()
            load(mrconso, Path(scratch) / "umls.duckdb")
            seconds.append(time.perf_counter() - started)
            print(f"{load.__name__}: {seconds[-1]:.1f} s ({time.process_time() - cpu_started:.1f} s of CPU)")
    print(f"Ratio: {seconds[0] / seconds[1]:.2f} (target: at most 1.5)")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
