"""Writes any number of distinct notes of about 3 KB, made from the public notes in ETL_DATA.

python -m tests.benchmarks.corpus N_NOTES OUT.csv
"""

import csv
import itertools
import json
import os
import random
import sys
from pathlib import Path

NOTE_BYTES = 3000


def public_notes():
    folder = Path(os.environ["ETL_DATA"], "notes")
    csv.field_size_limit(1 << 30)
    texts = set()
    for name, column in (("mtsamples.csv", "transcription"), ("aci_bench.csv", "note")):
        with (folder / name).open(encoding="utf-8", newline="") as file:
            texts.update(row[column] for row in csv.DictReader(file))
    for name in ("case_reports.jsonl", "codiesp_en.jsonl"):
        with (folder / name).open(encoding="utf-8") as file:
            texts.update(json.loads(line)["text"] for line in file)
    return sorted(text for text in texts if text.strip())


def write_corpus(path, n_notes, first_id=0):
    """Each note joins runs of sentences from several real ones, so the corpus has all their words."""
    sources = [text.split(". ") for text in public_notes()]
    chance = random.Random(first_id)
    sizes = list(itertools.accumulate(map(len, sources)))
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["note_id", "text"])
        for number in range(first_id, first_id + n_notes):
            text = f"Record {number}"
            while len(text) < 0.75 * NOTE_BYTES:
                (sentences,) = chance.choices(sources, cum_weights=sizes)
                start = chance.randrange(max(len(sentences) - 14, 1))
                text += ". " + ". ".join(sentences[start : start + 14])
            writer.writerow([number, text])


if __name__ == "__main__":
    write_corpus(sys.argv[2], int(sys.argv[1]))
