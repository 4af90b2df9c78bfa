import logging
import random
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

from etl import EtlError, Warehouse
from etl.build import fingerprints, models, reading, templates
from etl.demo import generate_notes
from etl.paths import SQL
from tests.helpers import PUBLIC_TABLES, built, column, contents, notes, write_csv


@pytest.fixture
def own_sql(tmp_path, monkeypatch):
    """A copy of sql/ that the test may edit."""
    copy = shutil.copytree(SQL, tmp_path / "sql")
    for module in (fingerprints, models, templates):
        monkeypatch.setattr(module, "SQL", copy)
    return copy


def test_a_tiny_corpus_builds_every_table_with_comments_that_a_plain_client_reads():
    warehouse = built(Warehouse(), notes((1, "Pt has a cough.")))
    assert "too small" in str(warehouse.summary())
    assert warehouse.build() == []
    with duckdb.connect(warehouse.path, read_only=True) as plain:
        for table in PUBLIC_TABLES:
            plain.execute(f"FROM {table}").fetchall()
        assert plain.execute("SELECT text FROM mentions").fetchall() == [("cough",)]
        for kind in ("tables", "views", "columns"):
            query = f"FROM duckdb_{kind}() WHERE schema_name = 'main' AND NOT internal AND comment IS NULL"
            assert plain.execute(query).fetchall() == []


def test_threads_and_load_order_do_not_change_the_rows(new_warehouse):
    rows = list(generate_notes(1500, seed=1))
    one, four = built(new_warehouse({"threads": 1}), rows), built(new_warehouse({"threads": 4}), rows[::-1])
    assert column(one, "SELECT count(*) FROM disease_symptoms")[0] > 10
    assert contents(one) == contents(four)


@pytest.mark.parametrize("seed", [1, 2])
def test_any_sequence_of_changes_gives_the_rows_of_a_full_build(new_warehouse, seed):
    chance = random.Random(seed)
    unloaded = list(generate_notes(600, seed=seed))
    current, settings, term_files, load_of = {}, {}, [], {}
    path = new_warehouse().path

    def load(rows, **options):
        (done,) = Warehouse(path).load("notes", write_csv(f"{chance.random()}.csv", rows), **options)
        current.update({row["note_id"]: row for row in rows})
        return done.load_id

    def add():
        rows = [unloaded.pop() for _ in range(100)]
        rows[0]["text"] += " Has QZX and zorbitis."
        load_of.update(dict.fromkeys([row["note_id"] for row in rows], load(rows)))

    def define():
        load([{"note_id": "definition", "text": "Has quiet zonal xerosis (QZX)."}])

    def replace():
        load([row | {"text": "Now has gout."} for row in chance.sample(list(current.values()), 9)], replace=True)

    def remove():
        patient = chance.choice([row["patient_id"] for row in current.values() if "patient_id" in row])
        Warehouse(path).remove_patients(patient)
        for rows in (list(current.values()), unloaded[:]):
            for row in rows:
                if row.get("patient_id") == patient:
                    current.pop(row["note_id"], None) or unloaded.remove(row)

    def add_terms():
        terms = [{"term": term, "concept_id": "S1", "name": "zorbitis", "category": "disease"} for term in TERMS]
        term_files.append(write_csv("terms.csv", terms))
        Warehouse(path).load("terms", *term_files)

    def change_settings():
        settings.update(chance.choice([{"filter.negated": False}, {"abbreviations.detector": "dt2"}]))

    add()
    for change in [*chance.sample([add, define, replace, remove, add_terms, change_settings], 6), replace, add]:
        Warehouse(path, settings).build()
        change()
    Warehouse(path, settings).build()

    fresh = new_warehouse(settings)
    fresh.load("terms", *term_files)
    assert contents(Warehouse(path)) == contents(built(fresh, list(current.values())))
    assert column(fresh, "SELECT DISTINCT concept_id FROM mentions WHERE text = 'QZX'") == ["S1"]


TERMS = ("zorbitis", "quiet zonal xerosis")


def test_only_new_notes_are_read(new_warehouse, caplog):
    warehouse = built(new_warehouse(), notes((50, "Cough.")))
    with caplog.at_level(logging.INFO, "etl"):
        built(warehouse, [{"note_id": "new", "text": "Fever."}])
    assert "Reading 1 notes" in caplog.text
    assert column(warehouse, "SELECT count(*) FROM mentions") == [51]


def test_changed_sql_is_noticed_and_a_failure_leaves_the_previous_tables(new_warehouse, own_sql):
    warehouse = built(new_warehouse(), notes((20, "Asthma and wheezing."), (50, "Well.")))
    before = contents(warehouse)
    model = own_sql / "associations" / "disease_drugs.sql"
    original = model.read_text()
    model.write_text(original[: original.index("{{")] + "SELECT CAST(text AS INTEGER) AS rank FROM notes")
    warehouse.load("notes", write_csv("more.csv", [{"note_id": "x", "text": "Asthma and fever. Pt SOB."}]))

    with pytest.raises(EtlError, match="Could not build disease_drugs") as failure:
        warehouse.build()
    assert "Asthma" not in str(failure.value)
    assert contents(warehouse) == before

    model.write_text(original)
    warehouse.build()
    assert column(warehouse, "SELECT count(*) FROM mentions WHERE note_id = 'x'") == [3]


KILLED_BUILD = """
import os, sys
from etl import Warehouse
from etl.build import reading
from etl.database import Database

reading._NOTES_PER_ROUND = 10
execute, seen = Database.execute, []

def execute_until(self, sql, *rest):
    seen.extend([sql] * (sys.argv[2] in sql))
    if len(seen) == 3:
        os._exit(9)
    execute(self, sql, *rest)

Database.execute = execute_until
Warehouse(sys.argv[1], {"abbreviations.min_confidence": 0.999}).build()
"""


@pytest.mark.parametrize(("moment", "still_to_read"), [("SET next_key", "Reading 2"), ("RENAME TO", None)])
def test_a_killed_build_changes_nothing_and_resumes(new_warehouse, caplog, moment, still_to_read):
    rows = notes((40, "Pt has asthma, CP and wheezing."))
    warehouse = built(new_warehouse(), rows)
    before = contents(warehouse)
    root = Path(reading.__file__).parents[2]
    killed = subprocess.run([sys.executable, "-c", KILLED_BUILD, warehouse.path, moment], cwd=root, check=False)
    assert killed.returncode == 9
    assert contents(warehouse) == before

    settings = {"abbreviations.min_confidence": 0.999}
    with caplog.at_level(logging.INFO, "etl"):
        Warehouse(warehouse.path, settings).build()
    assert still_to_read in caplog.text if still_to_read else "Reading" not in caplog.text
    assert contents(warehouse) == contents(built(new_warehouse(settings), rows)) != before


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_full_disk_stops_a_build_and_loses_nothing(new_warehouse):
    import resource

    warehouse = built(new_warehouse(), notes((20, "Asthma and wheezing.")))
    before = contents(warehouse)
    warehouse.load("notes", write_csv("more.csv", list(generate_notes(3000, seed=1))))
    stopped = subprocess.run(
        [sys.executable, "-m", "etl", "build", "--db", warehouse.path],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000)),
        cwd=Path(reading.__file__).parents[2],
        capture_output=True,
        text=True,
        check=False,
    )
    assert (stopped.returncode, "is full" in stopped.stderr, "Traceback" in stopped.stderr) == (1, True, False)
    assert contents(warehouse) == before
    warehouse.build()
    assert contents(warehouse) != before


def test_building_one_table_never_leaves_a_view_with_the_wrong_concepts(new_warehouse):
    warehouse = built(new_warehouse(), notes((3, "Asthma and wheezing.")))
    terms = [{"term": "aardvark bite", "concept_id": "A1", "name": "aardvark bite", "category": "disease"}]
    warehouse.load("terms", write_csv("terms.csv", terms))
    assert "disease_symptoms" not in warehouse.build("concepts")
    assert column(warehouse, "SELECT DISTINCT concept_id FROM mentions ORDER BY 1") == ["core:asthma", "core:wheezing"]
    assert "disease_symptoms" in str(warehouse.status())
    with pytest.raises(EtlError, match="Choose from: mentions"):
        warehouse.build("mentoins")
