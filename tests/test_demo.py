import json

import pytest

from etl import Warehouse, demo
from etl.api import DEFAULT_PATH, DEMO_PATH
from etl.demo import MARKER, generate_notes
from etl.errors import EtlError


def test_notes_are_seeded_and_marked():
    notes = generate_notes(200, seed=1)
    assert notes == generate_notes(200, seed=1) != generate_notes(200, seed=2)
    assert len({note["note_id"] for note in notes}) == 200
    assert all(note["text"].startswith(MARKER) for note in notes)
    assert len({note["patient_id"] for note in notes}) < len({note["encounter_id"] for note in notes}) < 200
    assert len({note["note_type"] for note in notes}) == 4


def test_demo_recovers_the_planted_pairs_in_its_own_warehouse(tmp_path, monkeypatch):
    monkeypatch.setenv("ETL_DB", str(tmp_path / "real.duckdb"))
    page = Warehouse.demo()
    direct, indirect, stray = page.table("Planted")
    assert str(page).startswith("SYNTHETIC")
    assert direct["with the right link"] >= 0.95 * direct["planted"]
    assert indirect["with the right link"] >= 0.5 * indirect["planted"]
    assert stray["selected"] <= 5
    chest_pain = "SELECT explained_by FROM disease_symptoms WHERE disease LIKE 'diabetes%' AND symptom = 'chest pain'"
    assert Warehouse(DEMO_PATH).sql(chest_pain).rows == [("coronary artery disease",)]
    assert list(tmp_path.rglob("*.duckdb")) == [tmp_path / DEMO_PATH]
    assert str(Warehouse.demo()) == str(page)

    # A later release may write other notes under the same ids.
    monkeypatch.setattr(demo, "generate_notes", lambda: generate_notes(30, seed=5))
    assert Warehouse.demo().table("Corpus").rows[0] == ("Notes", 30)


def test_demo_refuses_a_warehouse_with_other_data(tmp_path):
    (tmp_path / "notes.jsonl").write_text(json.dumps({"text": "Cough."}))
    real = Warehouse(tmp_path / "real.duckdb")
    real.load("notes", tmp_path / "notes.jsonl")
    before = real.path.read_bytes()
    with pytest.raises(EtlError, match="other data"):
        Warehouse.demo(real.path)
    assert real.path.read_bytes() == before


def test_demo_refuses_the_default_warehouse():
    with pytest.raises(EtlError, match="for real notes"):
        Warehouse.demo(DEFAULT_PATH)
    assert not DEFAULT_PATH.exists()
