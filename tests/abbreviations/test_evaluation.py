import json
from pathlib import Path

import pytest

from etl import Warehouse
from etl.errors import EtlError
from etl.evaluate.abbreviations import formation
from etl.readers.abbreviation_labels import Label, LabelledNote, read_labels
from tests.helpers import write_csv


def labels_in(content):
    Path("labels").write_bytes(content.encode())
    return read_labels(Path("labels"))


def test_both_layouts_give_the_same_labels():
    expected = [LabelledNote("É: BP up\nw/ pain\n", [Label(3, 5, ("blood pressure", "pressure")), Label(9, 11, ())])]
    spans = [{"start": 3, "end": 5, "senses": ["blood pressure", "pressure"]}, {"start": 9, "end": 11}]
    assert labels_in(json.dumps({"text": expected[0].text, "abbreviations": spans})) == expected
    assert labels_in("\ufeffÉ: {{BP|blood pressure|pressure}} up\r\n{{w/}} pain\r\n---\r\n") == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("secret", "labels no abbreviation"),
        ("{{BP|blood pressure}}\n---\n{{secret|never closed", "note 2"),
        ('{"text": "secret"}', "row 1: a note needs"),
        ('{"text": 5, "abbreviations": 1}', "row 1: a note needs"),
        ('{"text": "secret", "abbreviations": [{"start": 2, "end": 9}]}', "outside its note"),
        ('{"text": "secret", "abbreviations": []}\n{"secret', "row 2: the row is not valid JSON"),
    ],
)
def test_bad_labels_are_named_and_not_quoted(content, message):
    with pytest.raises(EtlError, match=message) as raised:
        labels_in(content)
    assert "secret" not in str(raised.value)


def test_the_tables_on_a_worked_example():
    Path("labels.txt").write_text(
        "{{COPD|chronic obstructive pulmonary disease}} and {{HTN|high tension}} with {{ZQV|zone quick view}}, "
        "a {{cough|cough reflex}} and CHF."
    )
    warehouse = Warehouse("test.duckdb")
    senses = [("ZQV", "quick view zones", 99), ("ZQV", "zero quality value", 1)]
    warehouse.load(
        "abbreviations", write_csv("own.csv", [dict(zip(("sf", "lf", "count"), row, strict=True)) for row in senses])
    )
    page = warehouse.evaluate_abbreviations("labels.txt", errors=True)
    assert page.table("Detection").rows[0] == ("context", 4, 0.75, 0.75, 0.75)
    assert {row["text"]: row["error"] for row in page.table("Errors")} == {
        "HTN": "wrong sense",
        "cough": "missed",
        "CHF": "not an abbreviation",
    }
    inventories = {row[0]: row[1:] for row in page.table("Inventories").rows}
    assert inventories["core"][:2] == (0.5, 0.25)
    assert inventories["own.csv"] == (0.25, 0.25, 1)
    assert inventories["ADAM (not loaded)"] == (None, None, None)


@pytest.mark.parametrize(
    ("form", "sense", "expected"),
    [
        ("b.i.d.", "bis in die", "acronym"),
        ("TMs", "tympanic membranes", "acronym"),
        ("Pt", "patient", "shortened word"),
        ("Sx", "symptoms", "shortened word"),
        ("t/d/a", "tobacco, drugs or alcohol", "contraction"),
        ("etoh", "alcohol", "other"),
    ],
)
def test_formation_types(form, sense, expected):
    assert formation(form, sense) == expected
