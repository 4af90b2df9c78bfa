"""Abbreviation accuracy with default settings and nothing loaded: `python -m tests.benchmarks.abbreviations`.

The project's own labels are always scored. With ETL_DATA set, so are its gold notes and hospital inventories.
"""

import os
import tempfile
from pathlib import Path

from etl import Warehouse
from etl.evaluate.abbreviations import coverage
from etl.evaluate.scratch import built_from
from etl.output.page import Table
from etl.paths import MODELS
from etl.readers.bad_rows import BadRows
from etl.readers.senses import read_senses, sense_format

LABELS = MODELS / "abbreviations" / "labels"


def scores(warehouse, path, use, *, every_form_is_labelled=True):
    page = warehouse.evaluate_abbreviations(path)
    expanded = page.table("Expansion").rows[0][2]
    if not every_form_is_labelled:
        return [("right sense of an ambiguous form", path.name, use, expanded)]
    detection = [(f"detection F1, {row['detector']}", path.name, use, row["f1"]) for row in page.table("Detection")]
    return [*detection, ("found and rightly expanded", path.name, use, expanded)]


def inventory_scores(warehouse, path, use):
    senses = read_senses(path, sense_format(path, "utf-8", None), "utf-8", BadRows(skip=True))
    pairs = [(row.abbreviation, (row.sense,)) for row in senses]
    with built_from(warehouse, [], ["listed_senses"]) as scratch:
        _, forms, in_any_wording, _ = coverage(scratch, pairs).rows[0]
        scratch.execute("UPDATE listed_senses SET also = NULL")
        in_main_wording = coverage(scratch, pairs).rows[0][2]
    return [
        ("forms that the core holds", path.name, use, forms),
        ("senses that it holds", path.name, use, in_any_wording),
        ("senses that it holds as its main wording", path.name, use, in_main_wording),
    ]


def main():
    with tempfile.TemporaryDirectory() as folder:
        warehouse = Warehouse(Path(folder) / "none.duckdb")
        rows = scores(warehouse, LABELS / "test.txt", "held out")
        rows += scores(warehouse, LABELS / "ambiguous_test.txt", "held out", every_form_is_labelled=False)
        if data := os.environ.get("ETL_DATA"):
            inventories = Path(data) / "abbreviations"
            rows += scores(warehouse, Path(data) / "gold" / "abbreviations.jsonl", "tuned on")
            rows += inventory_scores(warehouse, inventories / "vanderbilt_clinic_notes.txt", "tuned on")
            rows += inventory_scores(warehouse, inventories / "vanderbilt_discharge_sums.txt", "held out, overlaps")
    print(Table(["measure", "data", "use", "score"], rows))


if __name__ == "__main__":
    main()
