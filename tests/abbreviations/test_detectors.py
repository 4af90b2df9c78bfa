import json
from pathlib import Path

import pytest

from etl import Warehouse
from etl.errors import EtlError
from etl.paths import MODELS
from etl.text.detectors import SHIPPED_TREES
from tests.helpers import built, column, notes, write_csv

TRAINING = MODELS / "abbreviations" / "labels" / "train.txt"
NOTE = "Has HTN, s/p appendectomy, with a cough. Takes zorblaxine."


def detected(warehouse):
    return set(column(warehouse, "SELECT text FROM abbreviation_mentions"))


def test_training_reproduces_the_shipped_trees():
    Warehouse().train(TRAINING, out="trees.json")
    remedy = "The vocabulary or the tokenizer changed. Run the command in models/abbreviations/README.md."
    assert json.loads(Path("trees.json").read_bytes()) == json.loads(SHIPPED_TREES.read_bytes()), remedy


def test_recall_weight_trades_precision_for_recall():
    scores = []
    for weight in (0.2, 5):
        Warehouse().train(TRAINING, out="trees.json", recall_weight=weight)
        page = Warehouse(settings={"abbreviations.trees_file": "trees.json"}).evaluate_abbreviations(TRAINING)
        scores += [row for row in page.table("Detection") if row["detector"] == "dt2"]
    assert scores[0]["precision"] > scores[1]["precision"]
    assert scores[0]["recall"] < scores[1]["recall"]
    with pytest.raises(EtlError, match="above 0"):
        Warehouse().train(TRAINING, out="trees.json", recall_weight=0)


def test_frequency_comes_from_the_warehouse_and_the_build_uses_the_trees(new_warehouse):
    # The two words look alike, and are equally common in the labels.
    Path("labels.txt").write_text("{{blat}} crom\n---\n" * 10)
    warehouse = new_warehouse()
    warehouse.load("notes", write_csv("notes.csv", notes((9, "blat"), (1, "blat crom"))))
    warehouse.train("labels.txt", out="trees.json")
    assert json.loads(Path("trees.json").read_bytes())["dt1"]["feature"] == "frequency"
    trained = Warehouse(warehouse.path, {"abbreviations.detector": "dt1", "abbreviations.trees_file": "trees.json"})
    trained.build("abbreviation_mentions")
    assert "blat" in detected(trained)
    assert "crom" not in detected(trained)


@pytest.mark.parametrize("detector", ["baseline", "rules", "dt1", "dt2"])
def test_the_setting_and_the_sql_function_agree(new_warehouse, detector):
    warehouse = built(new_warehouse({"abbreviations.detector": detector}), notes((1, NOTE), (19, "")))
    words = "unnest(['HTN', 's/p', 'appendectomy', 'with', 'cough', 'zorblaxine']) AS words (word)"
    accepted = set(column(warehouse, f"SELECT word FROM {words} WHERE is_abbreviation(word, 0.05, '{detector}')"))
    assert accepted == {"HTN", "s/p", *["zorblaxine"] * (detector == "baseline")}
    assert detected(warehouse) - {"Visit", "Has", "Takes", "a"} == accepted


def test_the_sql_function_needs_no_build():
    warehouse = Warehouse("new.duckdb")
    warehouse.load("notes", write_csv("notes.csv", notes((1, NOTE))))
    query = "SELECT is_abbreviation('CHF', 1, 'dt2'), is_abbreviation('fever', 1, 'dt2'), is_abbreviation('a', 1, 'b')"
    assert warehouse.sql(query).rows == [(True, False, None)]


@pytest.mark.parametrize(
    "content",
    ["not JSON", '{"dt1": {}}', '{"dt1": {}, "dt2": []}', '{"dt1": {"feature": "color"}, "dt2": {"feature": 1}}'],
)
def test_a_file_that_holds_no_trees_is_refused(new_warehouse, content):
    Path("trees.json").write_text(content)
    with pytest.raises(EtlError, match="holds no trees"):
        new_warehouse({"abbreviations.trees_file": "trees.json"}).sql("SELECT is_abbreviation('CHF', 1, 'dt2')")
