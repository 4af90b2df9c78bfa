from itertools import permutations

import pyarrow as pa
import pytest

from etl.database import open_database
from etl.errors import EtlError
from etl.load.erased import Erased
from etl.load.notes import load_notes
from etl.load.remove import remove_load, remove_patients
from etl.settings import read_settings


@pytest.fixture
def path(tmp_path):
    return tmp_path / "store" / "test.duckdb"


@pytest.fixture
def load(load_file, path):
    def load(content, name="notes.csv", **options):
        with open_database(path, read_settings(), write=True) as database:
            return load_file(load_notes, database, content, name, **options)

    return load


def query(path, sql):
    with open_database(path, read_settings(), write=True) as database:
        return database.rows(sql)


def stored_bytes(path):
    return b"".join(file.read_bytes() for file in path.parent.iterdir())


def test_a_patient_is_gone_from_the_bytes_and_stays_out(load, path):
    load("id,patient_id,text\nn1,ZQ77,Xyzzy\n", name="ZQ77.csv")
    load("id,patient_id,text\nn1,ZQ77,Xyzzy again\nn2,p2,Cough\n", replace=True)
    query(
        path,
        """
        CREATE TABLE derived AS FROM notes;
        INSERT INTO built VALUES ('derived', 'x', false);
        INSERT INTO loaded_documents
        VALUES (9, 't', 'n1', NULL, NULL), (9, 't', 'n2', NULL, NULL), (9, 't', 'n3', 'ZQ77', NULL);
        INSERT INTO loaded_mentions (load_id, source, note_id, text, concept_id, semantic_types)
        SELECT 9, 't', note_id, if(note_id = 'n2', 'Cough', 'Xyzzy'), 'c', [] FROM loaded_documents
        """,
    )
    assert b"ZQ77" in stored_bytes(path) and b"Xyzzy" in stored_bytes(path)

    assert "1 note(s) and 2 NLP document(s)" in remove_patients(path, read_settings(), ["ZQ77"])

    assert list(path.parent.iterdir()) == [path]
    assert b"ZQ77" not in stored_bytes(path) and b"Xyzzy" not in stored_bytes(path)
    for table in ("notes", "loaded_documents", "loaded_mentions"):
        assert query(path, f"SELECT note_id FROM {table}") == [("n2",)]
    assert query(path, "FROM note_versions") == query(path, "FROM built") == []

    again = load("id,patient_id,text\nn9,ZQ77,Xyzzy\nn1,,Xyzzy\nn3,p3,Another export's note\n")
    assert (again.n_rows, again.remarks) == (1, ["2 notes of removed patients left out"])
    assert b"ZQ77" not in stored_bytes(path)
    with open_database(path, read_settings()) as database:
        assert Erased(database).leave_out(pa.table({"note_id": ["n1", "n2"]}))["note_id"].to_pylist() == ["n2"]
    assert "0 note(s)" in remove_patients(path, read_settings(), ["ZQ77"])


def test_an_unknown_patient_or_load_changes_nothing(load, path):
    load("id,patient_id,text\n1,007,Cough\n")
    with pytest.raises(EtlError, match="number 2 of the 2"):
        remove_patients(path, read_settings(), ["007", "7' OR true --"])
    with pytest.raises(EtlError, match="no load 5"):
        remove_load(path, read_settings(), 5)
    assert list(path.parent.iterdir()) == [path]
    assert query(path, "SELECT note_id FROM notes") == [("1",)]


def test_a_removed_load_can_be_loaded_again_under_a_new_number(load, path):
    load("id,text\n1,Cough\n")
    remove_load(path, read_settings(), 1)
    assert query(path, "FROM notes") == []
    assert load("id,text\n1,Cough\n").load_id == 2


@pytest.mark.parametrize("order", list(permutations([1, 2, 3], 2)))
def test_notes_stay_as_the_remaining_loads_brought_them(load, path, order):
    loads = {
        1: {"a": "first", "b": "only"},
        2: {"a": "first", "c": "shared"},
        3: {"a": "second", "c": "shared"},
    }
    for notes in loads.values():
        load("id,text\n" + "\n".join(map(",".join, notes.items())), replace=True)
    for load_id in order:
        remove_load(path, read_settings(), load_id)
        del loads[load_id]
        expected = {note_id: text for notes in loads.values() for note_id, text in notes.items()}
        assert query(path, "SELECT note_id, text FROM notes ORDER BY ALL") == sorted(expected.items())
