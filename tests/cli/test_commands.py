import csv
import json
import re
import stat
import sys
from pathlib import Path

import duckdb
import pyarrow.parquet
import pytest
import typer

from etl import Warehouse
from etl.cli import app, main
from etl.errors import EtlError
from etl.progress import log
from tests.helpers import notes, write_csv

ROOT = Path(__file__).parents[2]


@pytest.fixture
def etl(monkeypatch, capsys):
    """Runs the command line. Gives its output, or its error message when `fails`."""

    def run(*arguments, fails=False):
        monkeypatch.setattr(sys, "argv", ["etl", *map(str, arguments)])
        monkeypatch.setattr(log, "handlers", [])
        with pytest.raises(SystemExit) as stop:
            main()
        output = capsys.readouterr()
        assert bool(stop.value.code) == fails, stop.value.code
        return str(stop.value.code) if fails else output.out

    return run


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    rows = notes(
        (12, "Pt has asthma. SECRET wheezing today. Seen by Quentin Zebedee (QZ). No fever. On albuterol."),
        (4, "Has zorbitis and diarrhea. Sats 97% on RA."),
        (200, "Well."),
    )
    warehouse = Warehouse(folder / "corpus.duckdb")
    terms = [{"term": "zorbitis", "concept_id": "007", "name": "=1+1", "category": "disease"}]
    warehouse.load("terms", write_csv(folder / "terms.csv", terms))
    warehouse.run(write_csv(folder / "notes.csv", rows))
    return warehouse.path


@pytest.fixture
def on_corpus(corpus, monkeypatch):
    monkeypatch.setenv("ETL_DB", str(corpus))


def exported(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_run_makes_a_private_warehouse_and_prints_the_summary(etl):
    output = etl("run", write_csv("notes.csv", notes((10, "Asthma and wheezing. No fever."), (90, "Well."))))
    assert re.search(r"pairs selected +1\n", output)
    assert re.search(r"negated +10\n", output)
    if sys.platform != "win32":
        assert stat.S_IMODE(Path("warehouse/clinical.duckdb").stat().st_mode) == 0o600
    assert "up to date" in etl("status")
    Path("etl.toml").write_text("[filter]\nnegated = false\n")
    assert re.search(r"Stale: .*findings.*filter.negated", etl("status"))
    assert "up to date" in etl("status", "--set", "filter.negated=true")


def test_sql_gives_three_formats_and_has_the_functions(etl, on_corpus):
    query = "SELECT '+ve' AS sign, round(volume_epsilon(30, 100, 60, 1000), 3) AS epsilon, NULL AS nothing"
    assert json.loads(etl("sql", query, "--format", "json")) == [{"sign": "+ve", "epsilon": 0.718, "nothing": None}]
    assert etl("sql", query, "--format", "csv") == "sign,epsilon,nothing\n'+ve,0.718,\n"
    assert "0.718" in etl("sql", query)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("DELETE FROM notes", "read-only"),
        ("COPY notes TO 'out.csv'", "disabled"),
        ("SELECT CAST(text AS INTEGER) FROM notes", "withheld"),
        ("SELECT error(text) FROM notes", "withheld"),
        ("FROM note", "notes"),
    ],
)
def test_sql_errors_are_short_and_quote_no_note(etl, on_corpus, query, message):
    error = etl("sql", query, fails=True)
    assert message in error
    assert "SECRET" not in error
    assert not Path("out.csv").exists()


def test_exports_are_safe_in_a_spreadsheet_and_hold_nothing_of_the_notes(etl, on_corpus):
    etl("export", "--out", "kb")
    assert [(row["disease"], row["disease_id"]) for row in exported("kb/disease_symptoms.csv")][0] == ("'=1+1", "007")
    everything = "".join(path.read_text(encoding="utf-8") for path in Path("kb").iterdir())
    assert "room air" in everything
    assert not re.search(r'secret wheez|zebedee|"QZ"|"n11"', everything, re.IGNORECASE)

    etl("export", "disease_symptoms", "mentions", "--format", "parquet")
    assert pyarrow.parquet.read_table("disease_symptoms.parquet")["disease"][0].as_py() == "=1+1"
    assert "Choose from" in etl("export", "nothing", fails=True)


def test_min_cell_drops_rows_that_rest_on_few_patients(etl, on_corpus):
    etl("export", "--min-cell", "5")
    assert [row["disease"] for row in exported("disease_symptoms.csv")] == ["asthma"]
    assert {row["subject"] for row in exported("associations.csv")} == {"asthma"}
    assert [row["abbreviation"] for row in exported("abbreviations.csv")] == ["Pt"]
    assert [row["sense"] for row in exported("sense_inventory.csv")] == ["patient"]
    assert "cannot protect" in etl("export", "mentions", "--min-cell", "5", fails=True)


def test_show_takes_synonyms_abbreviations_and_symptoms(etl, on_corpus):
    assert re.search(r"wheezing +12", etl("show", "bronchial", "asthma"))
    assert "=1+1" in etl("show", "diarrhoea")
    assert re.search(r"room air +4", etl("show", "RA"))
    assert "heart failure" in etl("show", "CHF")
    assert "Did you mean: asthma" in etl("show", "astma", fails=True)


def test_explain_gives_the_table_the_filters_and_sentences(etl, on_corpus):
    output = etl("explain", "asthma", "wheeze")
    assert re.search(r"\nasthma +12 +0 +12\n", output)
    assert "SECRET [wheezing] today" in output
    assert re.search(r"negated +0 +12", etl("explain", "asthma", "fever"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "missing.csv"], "does not exist"),
        (["status"], "There is no warehouse"),
        (["build", "--set", "filter.negate=false"], "Did you mean filter.negated"),
        (["build", "--set", "threads=many"], "whole number"),
        (["build", "--set", "cases.unit=ward"], "one of: encounter"),
        (["build", "--set", "relations.mine.subject=drug"], "Set both"),
    ],
)
def test_bad_input_gets_a_remedy_and_makes_no_warehouse(etl, arguments, message):
    assert message in etl(*arguments, fails=True)
    assert not list(Path().rglob("*.duckdb*"))


def test_a_warehouse_that_is_held_newer_or_foreign_is_refused(etl, new_warehouse):
    path = new_warehouse().path
    with duckdb.connect(path) as other:
        assert "in use" in etl("build", "--db", path, fails=True)
        other.execute("UPDATE internal.format SET version = 99")
    assert "newer release" in etl("status", "--db", path, fails=True)
    foreign = write_csv("notes.csv", notes((1, "Well.")))
    before = foreign.read_bytes()
    assert "not a clinical-etl warehouse" in etl("run", foreign, "--db", foreign, fails=True)
    assert foreign.read_bytes() == before


def test_every_command_has_help_and_is_in_the_docs():
    def walk(command, words):
        assert command.help
        for name, subcommand in getattr(command, "commands", {}).items():
            assert f"{words} {name}" in reference
            walk(subcommand, f"{words} {name}")

    reference = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
    walk(typer.main.get_command(app), "etl")


def test_the_example_queries_run(corpus):
    queries = (ROOT / "warehouse" / "queries.sql").read_text(encoding="utf-8").split(";")[:-1]
    results = [Warehouse(corpus).sql(query) for query in queries]
    assert [row["text"] for row in results[-1]] == ["wheezing"] * 5


def test_an_export_spares_input_files_and_answers_that_are_not_loaded(new_warehouse):
    warehouse = new_warehouse()
    source = write_csv("notes.csv", [{"text": "Seen in QZX.", "ward": "5"}])
    warehouse.run(source)
    with pytest.raises(EtlError, match="which you loaded"):
        warehouse.export("notes")
    assert "ward" in source.read_text()

    (review,) = warehouse.export("unresolved_abbreviations")
    warehouse.export("unresolved_abbreviations")
    write_csv(review, [row | {"sense": "quiet zone"} for row in exported(review)])
    with pytest.raises(EtlError, match="not loaded"):
        warehouse.export("unresolved_abbreviations")
    warehouse.load("abbreviations", review)
    warehouse.build()
    warehouse.export("unresolved_abbreviations")
    assert exported(review) == []


def test_an_empty_query_and_a_filter_that_passes_nothing_are_named(new_warehouse):
    warehouse = new_warehouse({"notes.types": ["Discharge"]})
    assert "notes.types" in str(warehouse.run(write_csv("notes.csv", [{"text": "Cough."}])))
    with pytest.raises(EtlError, match="empty"):
        warehouse.sql(" ")
