from etl import Warehouse
from tests.helpers import built, column, findings, write_csv

ONE_OF_EACH = (
    "Has a cough. Denies fever. Possible pneumonia. Return if vomiting. Mother has diabetes. Has pain.\n"
    "PAST MEDICAL HISTORY:\nGout.\n\nHOSPITAL COURSE:\nDeveloped diarrhea."
)


def test_each_filter_removes_its_kind_and_can_be_turned_off(new_warehouse):
    warehouse = built(new_warehouse(), [{"note_id": "a", "text": ONE_OF_EACH}])
    assert findings(warehouse) == {"a": ["cough"]}
    fates = "counted family historical hospital_course hypothetical negated uncertain vague"
    assert column(warehouse, "SELECT fate FROM filter_counts ORDER BY 1") == fates.split()

    off = {"filter.negated": False, "filter.historical": False, "filter.hospital_course": False}
    relaxed = Warehouse(warehouse.path, off)
    assert "read_mentions" not in relaxed.build()
    assert findings(relaxed) == {"a": ["cough", "diarrhea", "fever", "gout"]}


def test_a_case_is_an_encounter_a_note_or_a_patient(new_warehouse):
    rows = [
        {"note_id": "1", "patient_id": "p", "encounter_id": "v1", "text": "Cough."},
        {"note_id": "2", "patient_id": "p", "encounter_id": "v1", "text": "Fever."},
        {"note_id": "3", "patient_id": "p", "text": "Headache."},
        {"note_id": "4", "patient_id": "q", "encounter_id": "v1", "text": "Nausea."},
    ]
    warehouse = built(new_warehouse(), rows)
    assert findings(warehouse) == {"v1 (1)": ["cough", "fever"], "3": ["headache"], "v1 (4)": ["nausea"]}
    Warehouse(warehouse.path, {"cases.unit": "note"}).build()
    assert sorted(findings(warehouse)) == ["1", "2", "3", "4"]
    Warehouse(warehouse.path, {"cases.unit": "patient"}).build()
    assert findings(warehouse) == {"p": ["cough", "fever", "headache"], "q": ["nausea"]}


def test_progress_notes_are_hospital_course_only_beside_an_admission_or_discharge_note(new_warehouse):
    rows = [
        {"note_id": "1", "encounter_id": "stay", "note_type": "Discharge summary", "text": "Cough."},
        {"note_id": "2", "encounter_id": "stay", "note_type": "Nursing/other", "text": "Fever."},
        {"note_id": "3", "encounter_id": "clinic", "note_type": "progress_note", "text": "Headache."},
    ]
    assert findings(built(new_warehouse(), rows)) == {"stay": ["cough"], "clinic": ["headache"]}


def test_identical_text_counts_once_within_a_patient_but_keeps_its_mentions(new_warehouse):
    patients = {"a": "p", "b": "p", "c": "q", "d": "", "e": ""}
    rows = [{"note_id": note, "patient_id": patient, "text": "Cough."} for note, patient in patients.items()]
    warehouse = built(new_warehouse(), rows)
    assert sorted(findings(warehouse)) == ["a", "c", "d"]
    assert column(warehouse, "SELECT note_id FROM mentions ORDER BY 1") == list(patients)


def test_notes_can_be_chosen_by_type_and_date(new_warehouse):
    rows = [
        {"note_id": "in", "note_type": "Doctor's {{ letter }} ", "note_date": "2004-12-31", "text": "Cough."},
        {"note_id": "late", "note_type": "Doctor's {{ letter }}", "note_date": "2005-01-01", "text": "Fever."},
        {"note_id": "undated", "note_type": "Doctor's {{ letter }}", "text": "Rash."},
        {"note_id": "other", "note_type": "Radiology", "note_date": "2004-06-01", "text": "Nausea."},
    ]
    settings = {"notes.types": ["DOCTOR'S {{ letter }}"], "notes.from": "2004-01-01", "notes.to": "2004-12-31"}
    assert findings(built(new_warehouse(settings), rows)) == {"in": ["cough"]}


def test_modified_forms_roll_up_unless_the_site_says_otherwise(new_warehouse):
    text = "Has a dry cough, a barking cough, chest pain and a tremor. Has pain."
    warehouse = built(new_warehouse(), [{"note_id": "a", "text": text}])
    assert findings(warehouse) == {"a": ["chest pain", "cough", "tremor"]}

    own = {"barking cough": "barking cough", "tremor": "-", "Pain": "pain"}
    table = write_csv("rollups.csv", [{"concept": name, "counts_as": target} for name, target in own.items()])
    Warehouse(warehouse.path, {"vocabulary.rollups_file": str(table)}).build()
    assert findings(warehouse) == {"a": ["barking cough", "chest pain", "cough", "pain"]}
