"""F1 of mentions and flags on the labelled sets, beside medspaCy's flags on the same spans.

ETL_DATA=... MEDSPACY_PYTHON=.../bin/python python -m tests.benchmarks.extraction [MORE.jsonl ...]

mtsamples_labels.jsonl is model-labelled without sight of the extractor's output. It holds row numbers and offsets, and
no text. It is held out: score it, and do not read its errors.
"""

import csv
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from etl import Warehouse
from etl.evaluate.mentions import read_labelled, score_extractor, score_flags
from etl.output.page import Table

SETS = ("negex", "maccrobat", "ctakes", "findings")


def medspacy_scores(notes):
    given = [(note.text, [(span.start, span.end) for span in note.labels]) for note in notes]
    worker = [os.environ["MEDSPACY_PYTHON"], Path(__file__).with_name("medspacy_flags.py")]
    output = subprocess.run(worker, input=json.dumps(given), stdout=subprocess.PIPE, text=True, check=True).stdout
    judged = [
        [span._replace(flags=flags) for span, flags in zip(note.labels, answers, strict=True)]
        for note, answers in zip(notes, json.loads(output), strict=True)
    ]
    return score_flags(notes, judged)


def write_held_out(path):
    with Path(os.environ["ETL_DATA"], "notes", "mtsamples.csv").open(encoding="utf-8", newline="") as file:
        texts = [row["transcription"] for row in csv.DictReader(file)]
    notes = map(json.loads, Path(__file__).with_name("mtsamples_labels.jsonl").read_text().splitlines())
    path.write_text("\n".join(json.dumps(note | {"text": texts[note["row"]]}) for note in notes))
    return path


def main():
    paths = [Path(os.environ["ETL_DATA"], "gold", f"{name}.jsonl") for name in SETS] + list(map(Path, sys.argv[1:]))
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for path in [write_held_out(Path(folder, "held out.jsonl")), *paths]:
            notes = read_labelled(path)
            theirs = medspacy_scores(notes)
            for task, ours in score_extractor(Warehouse(Path(folder, "none.duckdb")), notes).items():
                figures = ours.precision, ours.recall, ours.f1, theirs[task].f1 if task in theirs else None
                rows.append((path.stem, task, ours.n_labelled, *(figure and round(figure, 3) for figure in figures)))
    print(Table(("set", "task", "labelled", "precision", "recall", "f1", "medspacy_f1"), rows))


if __name__ == "__main__":
    main()
