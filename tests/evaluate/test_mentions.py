import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from etl import Warehouse
from etl.cli import app
from etl.errors import EtlError

TEXT = "Fièvre\r\nNo fever. Has zorbling, bad cough and gout."


def label(words, **fields):
    return {"start": TEXT.index(words), "end": TEXT.index(words) + len(words)} | fields


def write(*records):
    Path("labels.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    return "labels.jsonl"


def test_scores_and_errors():
    labels = [
        label("fever", category="symptom", negated=True),
        label("zorbling", category="symptom", negated=True),
        label("bad cough", category="symptom", negated=False, start=float(TEXT.index("bad"))),
    ]
    page = Warehouse().evaluate_mentions(write({"note_id": "n1", "text": TEXT, "mentions": labels}), errors=True)
    assert page.table("Scores").rows == [("mentions", 3, 3, 0.667, 0.667, 0.667), ("negated", 2, 1, 1.0, 0.5, 0.667)]
    assert [(row["task"], row["error"], row["note_id"], row["text"]) for row in page.table("Errors")] == [
        ("mentions", "missed", "n1", "zorbling"),
        ("mentions", "extra", "n1", "gout"),
        ("negated", "missed", "n1", "zorbling"),
    ]
    assert not Path("warehouse").exists()


def test_labels_without_a_category_score_only_flags_and_no_text_is_printed():
    path = write({"text": TEXT, "mentions": [label("zorbling", negated=True), label("fever", negated=True)]})
    result = CliRunner().invoke(app, ["evaluate", "mentions", path])
    assert [line.split() for line in result.stdout.splitlines()[3:]] == [["negated", "2", "1", "1", "0.5", "0.667"]]


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"text": TEXT}, "row 2: it needs"),
        ([TEXT], "row 2: the row is not a JSON object"),
        ({"text": TEXT, "mentions": [{"start": 3, "end": 999}]}, "row 2: .* not a range"),
        ({"text": TEXT, "mentions": ["fever"]}, "row 2: .* not a range"),
        ({"text": TEXT, "mentions": [label("fever", negated="no")]}, "row 2: .* neither true nor false"),
        ({"text": TEXT + "\ud800", "mentions": []}, "row 2: .* lone surrogate"),
        ({"text": TEXT, "mentions": []}, "labels no mention"),
    ],
)
def test_a_wrong_file_is_explained_without_its_text(record, message):
    with pytest.raises(EtlError, match=message) as error:
        Warehouse().evaluate_mentions(write({"text": "Well.", "mentions": []}, record))
    assert "fever" not in str(error.value)
