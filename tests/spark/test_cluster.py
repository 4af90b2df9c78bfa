"""Real Spark, with two executor processes. The builds are slow, so the tests share them."""

import csv
import os
import shutil
import stat
import sys
from datetime import date
from pathlib import Path

import pyarrow.parquet
import pytest

from etl import Warehouse
from etl.database import literal
from etl.demo import generate_notes
from etl.errors import EtlError
from etl.paths import PACKAGE
from tests.spark.digests import public_digests

pyspark = pytest.importorskip("pyspark")

AWKWARD_TYPE = "o'brien\\n${spark.master}"
SETTINGS = {"associations.split_by": "year", "notes.course_types": ["progress", AWKWARD_TYPE]}
PER_NOTE = ("abbreviation_mentions", "findings", "mentions", "sections")
SECRET = "Zebediah Quux has a cough"


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def varied_notes():
    notes = generate_notes(400)
    for number, note in enumerate(notes):
        if number % 7 == 0:
            note["text"] = f"Café 🙂 Sjögren's syndrome.\r\nZorbic toe sign (ZTS) seen. ZTS, QXZ.\n{note['text']}"
        if number % 2 and "progress" in note["note_type"].lower():
            note["note_type"] = AWKWARD_TYPE
        if number % 31 == 0:
            note |= {"patient_id": "NULL", "encounter_id": "", "note_date": ""}
    copies = [note | {"note_id": f"çopy-{note['note_id']}"} for note in notes[:40:4]]
    return [*notes, *copies, notes[0] | {"note_id": "empty", "text": " \n"}]


def nlp_mentions(notes):
    """With offsets and no flags, so that our rules judge them; and one of a note that is not loaded."""
    place = {"start_char": "", "end_char": ""}
    rows = [place | {"note_id": "no-such-note"}]
    for note in notes[::3]:
        if (start := note["text"].find("cough")) >= 0:
            rows.append({"start_char": start, "end_char": start + len("cough"), "note_id": note["note_id"]})
    return [row | {"concept_id": "X1", "name": "barking", "category": "symptom"} for row in rows]


def copy_of(warehouse, folder, settings=None):
    return Warehouse(shutil.copy(warehouse.path, folder), warehouse.settings | (settings or {}))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    # Spark would read this name as a pattern.
    folder = tmp_path_factory.mktemp("spark") / "ward [1] 50%"
    folder.mkdir()
    return folder


@pytest.fixture(scope="module")
def console(folder):
    return folder.parent / "console.log"


@pytest.fixture(scope="module")
def spark(console):
    with pytest.MonkeyPatch.context() as patch, console.open("ab") as log:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("PYTHONPATH", str(PACKAGE.parent))
        options = {"spark.ui.enabled": "false", "spark.sql.shuffle.partitions": "2", "spark.locality.wait": "0"}
        # Short jobs end before Java's second compiler pays off.
        options["spark.executor.extraJavaOptions"] = options["spark.driver.extraJavaOptions"] = (
            "-XX:TieredStopAtLevel=1"
        )
        options["spark.sql.warehouse.dir"] = str(console.parent / "catalog")
        # Java keeps the standard error that it starts with.
        ours = os.dup(2)
        os.dup2(log.fileno(), 2)
        try:
            session = (
                pyspark.sql.SparkSession.builder.master("local-cluster[2,1,4096]").config(map=options).getOrCreate()
            )
        finally:
            os.dup2(ours, 2)
            os.close(ours)
        yield session
        session.stop()


@pytest.fixture(scope="module")
def notes():
    return varied_notes()


@pytest.fixture(scope="module")
def with_nlp(folder, notes):
    """Neither notes nor a build."""
    warehouse = Warehouse(folder / "nlp.duckdb", SETTINGS)
    warehouse.load("nlp", write_csv(folder.parent / "nlp.csv", nlp_mentions(notes)))
    return warehouse


@pytest.fixture(scope="module")
def loaded(folder, with_nlp, notes):
    warehouse = copy_of(with_nlp, folder / "loaded.duckdb")
    warehouse.load("notes", write_csv(folder / "notes.csv", notes))
    return warehouse


@pytest.fixture(scope="module")
def on_duckdb(folder, loaded):
    warehouse = copy_of(loaded, folder / "duckdb.duckdb")
    warehouse.build()
    return warehouse


@pytest.fixture(scope="module")
def on_spark(folder, loaded, spark):
    warehouse = copy_of(loaded, folder / "spark.duckdb")
    warehouse.build(engine="spark", spark=spark)
    return warehouse


@pytest.fixture(scope="module")
def on_cluster(folder, on_duckdb, with_nlp, notes, spark):
    """Its notes are a view of the user's session, with OMOP's column names."""
    files = folder.parent / "omop"
    files.mkdir()
    names = {"patient_id": "person_id", "encounter_id": "visit_occurrence_id", "text": "NOTE_TEXT"}
    rows = [
        note | {"note_date": date.fromisoformat(str(note["note_date"])) if note["note_date"] else None}
        for note in notes
    ]
    table = pyarrow.Table.from_pylist(rows).rename_columns(names)
    for part in range(2):
        pyarrow.parquet.write_table(table.slice(part * 250, 250), files / f"{part}.parquet")
    spark.read.parquet(str(files)).createOrReplaceTempView("omop_note")
    warehouse = copy_of(with_nlp, folder / "cluster.duckdb", {"spark.output": str(folder / "kept")})
    warehouse.build()  # leaves local per-note tables, which must go
    warehouse.build(engine="spark", spark=spark, notes="omop_note")
    return warehouse


def kept_folder(warehouse):
    return Path(warehouse.settings["spark.output"]) / f"{warehouse.path.name}.spark"


def test_the_notes_exercise_what_matters(on_duckdb):
    assert all(n_rows for _, n_rows, _ in public_digests(on_duckdb).values())
    for query in (
        "FROM corpus_counts WHERE n_copies > 0 AND n_patients < n_cases",
        f"FROM note_cases JOIN notes USING (note_key) WHERE is_course_note AND note_type = {literal(AWKWARD_TYPE)}",
        "FROM mentions WHERE source <> 'built-in' AND is_negated",
        "FROM mentions WHERE note_id = 'no-such-note'",
        "FROM associations WHERE link = 'indirect'",
    ):
        assert on_duckdb.sql(query).rows, query


def test_every_public_table_is_as_on_duckdb(on_spark, on_duckdb, folder, spark):
    assert public_digests(on_spark) == public_digests(on_duckdb)
    assert not list(folder.glob("*.tmp*"))
    assert not spark.catalog.tableExists("note_index")


def test_either_engine_carries_on_from_the_other(on_spark, loaded, notes, spark, tmp_path):
    corrected = [notes[1] | {"text": "Gout with fever."}, notes[2] | {"note_id": "new", "text": "Asthma. No rash."}]
    more = write_csv(tmp_path / "more.csv", corrected)
    afresh, by_duckdb, by_spark = (
        copy_of(start, tmp_path / f"{number}.duckdb") for number, start in enumerate((loaded, on_spark, on_spark))
    )
    for warehouse in (afresh, by_duckdb, by_spark):
        warehouse.load("notes", more, replace=True)
    afresh.build()
    by_duckdb.build()
    assert public_digests(by_duckdb) == public_digests(afresh)
    by_spark.build("form_counts", engine="spark", spark=spark)
    assert "form_counts" not in by_spark.build()
    assert public_digests(by_spark) == public_digests(afresh)


def test_notes_on_the_cluster_give_the_same_tables(on_cluster, on_duckdb):
    assert public_digests(on_cluster) == public_digests(on_duckdb)
    assert not on_cluster.sql("FROM information_schema.columns WHERE column_name = 'case_key'").rows
    assert not on_cluster.sql("FROM information_schema.tables WHERE starts_with(table_name, 'read_')").rows
    assert {path.name for path in kept_folder(on_cluster).iterdir()} == {*PER_NOTE, "work"}
    assert stat.S_IMODE(kept_folder(on_cluster).stat().st_mode) == 0o700


def test_commands_work_without_the_per_note_tables(on_cluster, on_duckdb, tmp_path):
    disease, symptom = on_duckdb.sql("SELECT disease, symptom FROM disease_symptoms").rows[0]
    assert str(on_cluster.show(disease)) == str(on_duckdb.show(disease))
    assert str(on_cluster.explain(disease, symptom)).startswith(str(on_duckdb.explain(disease, symptom, examples=0)))
    exports = [warehouse.export(out=warehouse.path.stem, min_cell=5) for warehouse in (on_cluster, on_duckdb)]
    for ours, theirs in zip(*exports, strict=True):
        assert sorted(ours.read_bytes().splitlines()) == sorted(theirs.read_bytes().splitlines())
    on_cluster.report(out=tmp_path / "report.html")
    assert disease in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Every table is up to date" in str(on_cluster.status())
    assert "410 notes in omop_note" in str(on_cluster.status())
    for ask in (lambda: on_cluster.sql("FROM Mentions"), lambda: on_cluster.export("mentions")):
        with pytest.raises(EtlError, match="cluster.duckdb.spark/mentions"):
            ask()


def test_a_plain_build_keeps_the_results_until_there_are_notes_of_its_own(on_cluster, on_duckdb, folder, tmp_path):
    warehouse = copy_of(on_cluster, tmp_path, {"filter.negated": False})
    assert "--engine spark --notes omop_note`." in str(warehouse.status())
    with pytest.raises(EtlError, match="--engine spark --notes omop_note"):
        warehouse.build()
    warehouse = Warehouse(warehouse.path, SETTINGS)
    warehouse.run(folder / "notes.csv")
    assert public_digests(warehouse) == public_digests(on_duckdb)
    assert "omop_note" not in str(warehouse.status())


def test_a_removal_does_not_build_from_no_notes(on_cluster, tmp_path, caplog):
    warehouse = copy_of(on_cluster, tmp_path)
    warehouse.remove_load(1)
    assert "--engine spark --notes omop_note" in caplog.text
    assert "Not built yet" in str(warehouse.status())


def test_unchanged_notes_are_not_read_again(on_cluster, spark, folder, tmp_path):
    shutil.copytree(folder / "kept", tmp_path / "kept")
    warehouse = copy_of(on_cluster, tmp_path, {"spark.output": str(tmp_path / "kept")})
    shutil.rmtree(kept_folder(warehouse) / "sections")
    assert warehouse.build(engine="spark", spark=spark, notes=folder.parent / "omop") == ["sections"]
    assert public_digests(warehouse) == public_digests(on_cluster)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT 'a' AS note_id, explode(array('one', 'two')) AS text", "have the id of another"),
        ("SELECT 'one' AS text", "no note_id column"),
        ("SELECT 'a' AS note_id, 'one' AS text, '01/02/2024' AS note_date", "day from month"),
        ("SELECT 'a' AS note_id, ' ' AS text", "no note with text"),
        (f"SELECT id, CAST(concat('{SECRET}', id) AS INT) AS text FROM range(2)", "CAST_INVALID_INPUT"),
    ],
)
def test_notes_that_cannot_be_used_change_nothing(query, message, on_cluster, spark, console, capfd):
    before = public_digests(on_cluster)
    spark.sql(query).createOrReplaceTempView("bad_notes")
    with pytest.raises(EtlError, match=message) as caught:
        on_cluster.build(engine="spark", spark=spark, notes="bad_notes")
    assert SECRET not in f"{caught.value}{capfd.readouterr()}{console.read_text()}"
    assert public_digests(on_cluster) == before


def test_a_job_that_fails_part_way_changes_nothing(on_spark, notes, spark, console, tmp_path, monkeypatch, capfd):
    from etl.spark import workers

    def judge_by_quoting(name, site, takes, gives):
        def call(texts: pyarrow.Array, spans: pyarrow.Array) -> pyarrow.Array:
            with workers.quoting_nothing():
                raise ValueError(texts.to_pylist())

        return call

    warehouse = copy_of(on_spark, tmp_path)
    warehouse.load("notes", write_csv(tmp_path / "more.csv", [{"note_id": "no-such-note", "text": SECRET}]))
    monkeypatch.setattr(workers, "sql_function", judge_by_quoting)
    spark.sparkContext.setLogLevel("WARN")
    with pytest.raises(EtlError, match="judged_spans; the previous tables are unchanged.*ValueError") as caught:
        warehouse.build(engine="spark", spark=spark)
    assert "cough" not in f"{caught.value}{capfd.readouterr()}{console.read_text()}"
    assert public_digests(warehouse) == public_digests(on_spark)
    assert not list(tmp_path.glob("*.tmp*"))
