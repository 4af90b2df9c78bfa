import base64
import json
from datetime import date
from functools import partial

import pytest

from etl.errors import EtlError
from etl.load.notes import load_notes

DETAILS = "SELECT note_id, patient_id, encounter_id, note_type, note_date, text FROM notes ORDER BY note_key"


@pytest.fixture
def load(load_file, database):
    return partial(load_file, load_notes, database, name="notes.csv")


def texts(database):
    return database.rows("SELECT note_id, text FROM notes ORDER BY note_id")


@pytest.mark.parametrize(
    "content",
    [
        "Note ID;MRN;Visit ID;Note Type;Date;Transcription\n007 ;01;02;Discharge;13/01/2024;Cough",
        "note_id,person_id,note_date,note_datetime,note_type_concept_id,note_title,note_text,visit_occurrence_id\n"
        "007,01,2024-01-13,,32817,Discharge,Cough,02",
        "ROW_ID,SUBJECT_ID,HADM_ID,CHARTDATE,CHARTTIME,CATEGORY,DESCRIPTION,ISERROR,TEXT\n"
        "007,01,02,2024-01-13,,Discharge ,Report,,Cough\n8,01,02,2024-01-13,,Nursing,Report,1,Wrong patient",
        "note_id,subject_id,hadm_id,note_type,note_seq,charttime,storetime,text\n"
        "007,01,02,Discharge,1,2024-01-13 00:00:00,2024-01-15 10:00:00,Cough",
    ],
    ids=["spreadsheet", "omop", "mimic-iii", "mimic-iv"],
)
def test_usual_layouts_need_no_options(load, database, content):
    assert load(content).n_rows == 1
    assert database.rows(DETAILS) == [("007", "01", "02", "Discharge", date(2024, 1, 13), "Cough")]


def test_columns_can_be_chosen_or_ignored(load, database):
    load("id,words,date\np1,Cough,soon", text_column="words", patient_column="id", date_column="")
    assert database.rows("SELECT note_id LIKE 'note-%', patient_id, note_date FROM notes") == [(True, "p1", None)]


@pytest.mark.parametrize("header", ["note,transcription", "words,remarks"])
def test_the_choices_are_named_when_the_text_column_is_unsure(load, header):
    with pytest.raises(EtlError, match=header.replace(",", ", ") + ".*--text-column"):
        load(header + "\na,b")


def test_empty_notes_are_counted_and_missing_values_are_no_ids(load, database):
    assert load('id,patient_id,text\n1,NULL,Cough\n2,p,\n3,p," \n"').remarks == ["2 empty notes left out"]
    assert database.rows("SELECT note_id, patient_id FROM notes") == [("1", None)]


def test_the_same_file_changes_nothing(load, database):
    load("id,text\n1,Cough")
    assert load("id,text\n1,Cough", name="copy.csv").was_already_loaded
    grown = load("id,text\n1,Cough\n2,Fever")
    assert (grown.n_rows, grown.remarks) == (1, ["1 notes were already loaded"])
    assert database.rows("SELECT note_id, load_id FROM notes ORDER BY note_key") == [("1", 1), ("2", 2)]


def test_made_up_ids_survive_saving_again_and_never_collide(load, database):
    load('text\n"Cough\nFever"\nRash\nRash')
    before = texts(database)
    assert load('TEXT\r\nNew\r\nRash\r\nRash\r\n"Cough\r\nFever"', name="grown.csv").n_rows == 1
    assert load("patient_id,text\np1,Rash", name="other.csv").n_rows == 1
    assert set(before) < set(texts(database))
    assert database.value("SELECT count(DISTINCT note_id) FROM notes") == 5


def test_the_same_id_with_another_text_needs_a_decision(load, database):
    load("id,text\n1,Cough")
    with pytest.raises(EtlError, match="row 3: .*--id-prefix.*--replace"):
        load("id,text\n2,New\n1,Fever")
    assert texts(database) == [("1", "Cough")]
    load("id,text\n1,Fever", id_prefix="b'-")
    assert texts(database) == [("1", "Cough"), ("b'-1", "Fever")]


def test_replacing_back_and_forth(load, database):
    keys = []
    for text, replace in [("A", False), ("B", True), ("A", True), ("B", True), ("A", True)]:
        load(f"id,text\n1,{text}", replace=replace)
        assert texts(database) == [("1", text)]
        keys.append(database.value("SELECT note_key FROM notes"))
    assert keys == sorted(set(keys))
    assert load("id,text\n1,A", replace=True).was_already_loaded


@pytest.mark.parametrize("text", ["Cough", "Fever"])
def test_replace_never_takes_another_patients_note(load, text):
    load("id,patient_id,text\n1,p1,Cough")
    with pytest.raises(EtlError, match="another patient.*--id-prefix"):
        load(f"id,patient_id,text\n1,p2,{text}", replace=True)


def test_a_correction_keeps_the_details_it_does_not_give(load, database):
    load("id,patient_id,text\n1,p1,Cough")
    assert "--replace" in load("id,type,text\n1,Letter,Cough").remarks[-1]
    load("id,type,text\n1,Letter,Cough", replace=True)
    assert database.rows(DETAILS) == [("1", "p1", None, "Letter", None, "Cough")]


def test_an_id_twice_in_one_file(load, database):
    content = "id,text\n1,Cough\n1,Cough\n1,Fever"
    with pytest.raises(EtlError, match="row 4: .*same note id as row 2"):
        load(content)
    assert load(content, skip_bad_rows=True).remarks[0] == "1 repeated rows left out"
    assert texts(database) == [("1", "Cough")]
    assert database.rows("SELECT row_number FROM bad_rows") == [(4,)]


def test_a_late_bad_row_leaves_nothing_and_quotes_nothing(load, database):
    content = "id,date,text\n" + "".join(f"{n},,{'cough ' * 30}\n" for n in range(40_000)) + "x,Secret,Fever"
    with pytest.raises(EtlError, match="row 40002: .*--date-format") as error:
        load(content)
    assert "Secret" not in str(error.value)
    assert database.rows("SELECT (SELECT count(*) FROM notes), count(*) FROM loads") == [(0, 0)]


def test_a_date_in_a_later_block_settles_the_order(load, database, monkeypatch):
    monkeypatch.setattr("etl.readers.delimited.BLOCK_BYTES", 8)
    load("date,text\n01/02/2024,a\n03/04/2024,b\n05/06/2024,c\n13/02/2024,d")
    assert database.value("SELECT note_date FROM notes WHERE text = 'a'") == date(2024, 2, 1)


@pytest.mark.parametrize(("name", "start"), [("notes.csv", "id,text\n1,"), ("note.txt", "")])
def test_the_size_limit_is_named(load, name, start):
    with pytest.raises(EtlError, match="limit of 10 MB"):
        load(start + "a" * (11 << 20), name=name)


def test_a_folder_of_text_files(tmp_path, database):
    folder = tmp_path / "notes"
    (folder / "ward").mkdir(parents=True)
    for name, content in {
        "a.txt": b"A\r\nB",
        "ward/b.TXT": b"C",
        "c.txt": b"",
        "._a.txt": b"\xff",
        "a.ann": b"T",
    }.items():
        (folder / name).write_bytes(content)
    assert load_notes(database, folder).remarks == [
        "1 empty notes left out",
        "1 files that are not .txt left out",
    ]
    assert texts(database) == [("a.txt", "A\r\nB"), ("ward/b.TXT", "C")]


def test_a_text_file_is_a_note_unless_it_has_a_header(load, database):
    load("Note\nCough, fever", name="a.txt")
    load("Note\nCough, fever", name="b.txt")
    load("id\ttext\n1\tRash", name="c.txt")
    assert texts(database) == [
        ("1", "Rash"),
        ("a.txt", "Note\nCough, fever"),
        ("b.txt", "Note\nCough, fever"),
    ]


def document(note_id, status="superseded", content_type="text/plain; charset=utf-8"):
    return {
        "resourceType": "DocumentReference",
        "id": note_id,
        "status": status,
        "subject": {"reference": "Patient/p1"},
        "context": {"encounter": [{"reference": "urn:uuid:e1"}]},
        "type": {"coding": [{"code": "18842-5", "display": "Discharge summary"}]},
        "date": "2024-01-13T23:22:16-05:00",
        "content": [
            {
                "attachment": {
                    "contentType": content_type,
                    "data": base64.b64encode("Sjögren".encode()).decode(),
                }
            }
        ],
    }


@pytest.mark.parametrize("as_bundle", [False, True])
def test_fhir(load, database, as_bundle):
    resources = [
        document("1"),
        document("2", status="entered-in-error"),
        document("3", content_type="application/pdf"),
        {"resourceType": "Patient"},
    ]
    bundle = {"resourceType": "Bundle", "entry": [{"resource": resource} for resource in resources]}
    content = json.dumps(bundle, indent=1) if as_bundle else "\n".join(map(json.dumps, resources))
    assert len(load(content, name="export.json", skip_bad_rows=True).remarks) == 3
    assert database.rows(DETAILS) == [("1", "p1", "e1", "Discharge summary", date(2024, 1, 13), "Sjögren")]
    assert database.rows("SELECT row_number FROM bad_rows") == [(3,)]


def test_a_missing_file(tmp_path, database):
    with pytest.raises(EtlError, match="does not exist"):
        load_notes(database, tmp_path / "none.csv")


def test_a_file_read_with_other_columns_is_not_loaded_twice(load, database):
    content = "Chart,text\nA,gout\nB,asthma"
    load(content)
    with pytest.raises(EtlError, match="etl remove load 1"):
        load(content, patient_column="Chart")
    assert len(texts(database)) == 2


def test_text_files_of_one_name_in_two_folders_are_two_notes(load, database, tmp_path):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        load(f"Cough {folder}", name=f"{folder}/note.txt")
    load("Corrected", name="b/note.txt", replace=True)
    assert texts(database) == [("b/note.txt", "Corrected"), ("note.txt", "Cough a")]


def test_placeholders_are_no_ids(load, database):
    load("text,visit_id\na,<NA>\nb,Null\nc,.\nd,-")
    assert database.value("SELECT count(encounter_id) FROM notes") == 0
