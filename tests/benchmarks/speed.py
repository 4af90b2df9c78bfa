"""Times the commands, and medspaCy in the same run. docs/performance.md has the method and the figures.

python -m tests.benchmarks.speed N_NOTES [--rebuilds N] [--umls FOLDER]

MEDSPACY_PYTHON names the interpreter of an environment with medspacy==1.3.1 and numpy<2.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from etl import Warehouse
from etl.output.page import Table
from etl.settings import read_settings, thread_count
from tests.benchmarks.corpus import write_corpus

MEDSPACY_NOTES = 4000
ETL = (sys.executable, "-m", "etl")


def measure(*command):
    """Seconds, peak gigabytes and messages of one process."""
    started = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    messages = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, messages
    return time.perf_counter() - started, usage.ru_maxrss / 1e6, messages


def medspacy_rate(warehouse, notes, folder):
    terms = folder / "terms.json"
    terms.write_text(
        json.dumps(warehouse.sql("SELECT term, category FROM concept_terms JOIN concepts USING (concept_id)").rows)
    )
    script = Path(__file__).with_name("medspacy_speed.py")
    arguments = map(str, (script, notes, terms, MEDSPACY_NOTES, thread_count(read_settings())))
    return float(subprocess.check_output([os.environ["MEDSPACY_PYTHON"], *arguments]).split()[-1])


def stage_rates(notes, folder, megabytes):
    """The same job through the Python API, with the time of each stage from the debug log."""
    script = (
        "import etl, logging, sys, time; log = logging.getLogger('etl'); log.setLevel('DEBUG');"
        "log.addHandler(logging.StreamHandler()); warehouse = etl.Warehouse(sys.argv[2]); start = time.time();"
        "warehouse.load('notes', sys.argv[1]); log.debug('load/notes: %.3f s', time.time() - start); warehouse.build()"
    )
    total, _, messages = measure(sys.executable, "-c", script, notes, folder / "api.duckdb")
    (folder / "api.duckdb").unlink()
    stages = {}
    for stage, table, seconds in re.findall(r"^(\w+)/(\w+): ([\d.]+) s$", messages, re.MULTILINE):
        stage = "abbreviations" if table.startswith(("abbreviation", "form_")) else stage
        stages[stage] = stages.get(stage, 0) + float(seconds)
    stages |= {"start-up, planning, publishing": total - sum(stages.values()), "all": total}
    rows = [(stage, round(seconds, 2), round(megabytes / seconds)) for stage, seconds in stages.items()]
    return Table(["stage", "seconds", "MB/s"], rows, "Stages, through the Python API")


def quick_commands():
    commands = {"python -c 'import duckdb'": (sys.executable, "-c", "import duckdb")}
    for words in ("--help", "build", "status", "show pneumonia", "explain pneumonia fever", "export", "report"):
        commands[f"etl {words}"] = (*ETL, *words.split())
    commands["etl sql"] = (*ETL, "sql", "SELECT * FROM disease_symptoms WHERE disease = 'pneumonia'")
    times = {name: statistics.median(measure(*command)[0] for _ in range(5)) for name, command in commands.items()}
    base = next(iter(times.values()))
    rows = [(name, round(seconds, 2), round(seconds / base, 1)) for name, seconds in times.items()]
    return Table(["command", "seconds", "times the first"], rows, "On the built warehouse, median of 5")


def main(n_notes, n_rebuilds, umls, folder):
    notes, more = folder / "notes.csv", folder / "more.csv"
    write_corpus(notes, n_notes)
    write_corpus(more, n_notes // 100, first_id=n_notes)
    measure(*ETL, "run", more, "--db", folder / "first.duckdb")  # the first run after installing compiles
    warehouse = Warehouse(folder / "speed.duckdb")
    os.environ["ETL_DB"] = str(warehouse.path)
    rows = []

    def step(name, *commands):
        results = [measure(*ETL, *command) for command in commands]
        seconds = sum(result[0] for result in results)
        was_read = any("Reading" in result[2] for result in results)
        peak = round(max(result[1] for result in results), 2)
        rows.append((name, round(seconds, 1), peak, was_read, round(warehouse.path.stat().st_size / 1e6)))
        return seconds

    rate = n_notes / step("etl run", ("run", notes))
    megabytes = warehouse.sql("SELECT sum(strlen(text)) / 1e6 FROM notes").rows[0][0]
    print(f"{n_notes:,} notes, {megabytes:,.0f} MB of text: {rate:,.0f} notes/s", flush=True)
    if "MEDSPACY_PYTHON" in os.environ:
        theirs = medspacy_rate(warehouse, notes, folder)
        print(f"medspaCy, extraction alone: {theirs:,.0f} notes/s; etl run is {rate / theirs:.1f} times that")
    print(quick_commands(), stage_rates(notes, folder, megabytes), sep="\n\n", flush=True)

    step("1% more notes", ("run", more))
    step("a changed threshold", ("build", "--set", "associations.max_q_value=0.01"))
    step("a changed filter", ("build", "--set", "filter.uncertain=false"))
    for number in range(n_rebuilds):
        step(f"full rebuild {number + 1}", ("build", "--set", f"abbreviations.min_confidence=0.41{number}"))
    if umls:
        step("load UMLS", ("load", "umls", umls))
        step("first build with UMLS", ("build",))
        step("full rebuild with UMLS", ("build", "--set", "abbreviations.min_confidence=0.6"))
        print(warehouse.sql("SELECT count(*) AS active_terms FROM concept_terms"))
    print(Table(["work", "seconds", "peak GB", "read notes", "file MB"], rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("n_notes", type=int)
    parser.add_argument("--rebuilds", type=int, default=1)
    parser.add_argument("--umls", type=lambda given: Path(given).resolve())
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["PYTHONPATH"] = str(Path.cwd())
        os.chdir(scratch)
        main(options.n_notes, options.rebuilds, options.umls, Path(scratch))
