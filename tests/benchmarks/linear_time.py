"""Checks that the extractor's time grows linearly with the length of one awkward note.

python -m tests.benchmarks.linear_time
"""

import sys
import tempfile
import time
from pathlib import Path

import pyarrow as pa

from etl import Warehouse
from etl.build.knowledge import load_site
from etl.evaluate.scratch import built_from
from etl.output.page import Table

RUNS = [
    "she has no fever or pain in the chest but history of asthma and possible cough if mother had gout ",
    *("*", "* ", "(", "( ", ")", "7", "7 ", "1. ", "a", "the ", "also ", "-", ":", "\n", "é", "SOB ", "PMH: ", "PLAN*"),
    *(
        "no ",
        "no, ",
        "if ",
        "fever ",
        "no fever, ",
        "fever resolved ",
        "chest, ",
        "pain in ",
        "denies:\n- ",
        "ab (AB) ",
    ),
]
SMALL, LARGE = 100_000, 1_600_000
MOST_GROWTH = 4  # of the time per character; quadratic time would give 16


def seconds_per_megabyte(reader, run, length):
    note = pa.array(["PMH: " + run * (length // len(run))])
    times = []
    for _ in range(3):
        start = time.process_time()
        reader.read(pa.array([0]), note)
        times.append(time.process_time() - start)
    return min(times) / length * 1e6


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        built_from(Warehouse(Path(folder, "none")), ["a"], ["mentions"]) as db,
    ):
        reader = load_site(db).reader
    rows = []
    for run in RUNS:
        small, large = (seconds_per_megabyte(reader, run, length) for length in (SMALL, LARGE))
        rows.append((repr(run[:24]), small, large, round(large / small, 1)))
    print(Table(("repeated", "s_per_mb_at_0.1_mb", "s_per_mb_at_1.6_mb", "growth"), rows))
    if max(row[-1] for row in rows) > MOST_GROWTH:
        sys.exit("Time grows faster than the note.")


if __name__ == "__main__":
    main()
