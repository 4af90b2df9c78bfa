"""Writes models/lexicon/cuis.tsv from Mondo's cross-references to UMLS.

    ETL_DATA=... python -m tests.benchmarks.write_cuis

A concept takes the CUI of the one Mondo entry that has its name, or failing that of the one entry whose name is
among its terms. Mondo's synonyms are not used, because this copy does not say which of them are exact.
"""

import json
import os
from collections import Counter, defaultdict
from pathlib import Path

from etl.model_files import items, model_rows
from etl.paths import MODELS
from etl.text.spelling import stem


def key(wording):
    return " ".join(map(stem, wording.replace("-", " ").split()))


def main():
    entries = defaultdict(list)
    for entry in json.loads(Path(os.environ["ETL_DATA"], "vocabularies/mondo.json").read_text(encoding="utf-8")):
        entries[key(entry["name"])].append(entry)

    chosen = {}
    for row in model_rows("lexicon/diseases.tsv") + model_rows("lexicon/symptoms.tsv"):
        by_term = {entry["id"]: entry for term in items(row["terms"]) for entry in entries[key(term)]}
        # A term may be narrower than its concept, so Mondo must also know the entry by the concept's name.
        agreed = [entry for entry in by_term.values() if key(row["name"]) in map(key, entry.get("synonyms", ()))]
        matches = entries[key(row["name"])] or agreed
        cuis = [xref["id"] for entry in matches for xref in entry.get("xrefs", ()) if xref["namespace"] == "UMLS"]
        cuis = {cui for cui in cuis if cui[1:].isdecimal()}  # CN... ids are MedGen's own
        if len(matches) == len(cuis) == 1:
            chosen[row["name"]] = cuis.pop()

    uses = Counter(chosen.values())
    lines = [f"{name}\t{cui}\n" for name, cui in sorted(chosen.items()) if uses[cui] == 1]
    (MODELS / "lexicon/cuis.tsv").write_text("name\tcui\n" + "".join(lines), encoding="utf-8", newline="\n")
    print(f"Wrote {len(lines)} CUIs")


if __name__ == "__main__":
    main()
