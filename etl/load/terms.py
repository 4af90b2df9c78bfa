"""Loads a site's own terms."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import pyarrow as pa

from etl.database import Database
from etl.load.ledger import Load, record_edited_load
from etl.readers.table import read_rows

_COLUMNS = {
    "term": ["synonym", "phrase"],
    "concept_id": ["code", "concept_code", "id"],
    "name": ["concept_name", "preferred_name", "label"],
    "category": ["type"],
    "cui": ["umls_cui"],
}
_REQUIRED = ("term", "concept_id", "category")
_CATEGORIES = ("disease", "symptom", "drug", "other")
_CUI = re.compile(r"C\d{7}")


def load_terms(
    database: Database,
    path: Path,
    *,
    format: str | None = None,
    encoding: str = "utf-8",
    skip_bad_rows: bool = False,
) -> Load:
    """Loads a table of term, concept_id, name, category and, if there is one, cui."""

    def fill(load: Load) -> None:
        concepts: dict[str, dict[str, str]] = {}
        terms: dict[str, dict[str, None]] = defaultdict(dict)
        for number, row in read_rows(
            path, _COLUMNS, _REQUIRED, bad_rows=load.bad_rows, encoding=encoding, format=format
        ):
            row |= {"category": row["category"].lower().removesuffix("s"), "cui": row["cui"].upper()}
            earlier = concepts.get(row["concept_id"], {})
            if problem := _problem(row, earlier):
                load.bad_rows.report(path, number, problem)
                continue
            concepts[row["concept_id"]] = {column: earlier.get(column) or row[column] for column in row}
            terms[row["concept_id"]][row["term"]] = None
        load.n_rows = sum(map(len, terms.values()))
        if concepts:
            rows = [_as_row(load, concept, list(terms[concept_id])) for concept_id, concept in concepts.items()]
            database.insert("loaded_concepts", pa.Table.from_pylist(rows))

    options = {"format": format, "encoding": encoding}
    return record_edited_load(database, "terms", path, options, fill, skip_bad_rows=skip_bad_rows)


def _problem(row: dict[str, str], earlier: dict[str, str]) -> str | None:
    """A concept's later rows may leave its name, category and CUI empty."""
    for column in ("term", "concept_id"):
        if not row[column]:
            return f"it has no {column}"
    if (row["category"] or earlier.get("category")) not in _CATEGORIES:
        return f"its category is not one of {', '.join(_CATEGORIES)}"
    if row["cui"] and not _CUI.fullmatch(row["cui"]):
        return "its cui is not a C and seven digits"
    for column in ("category", "cui"):
        if row[column] and earlier.get(column) and row[column] != earlier[column]:
            return f"an earlier row gives its concept_id another {column}"
    return None


def _as_row(load: Load, concept: dict[str, str], terms: list[str]) -> dict[str, Any]:
    concept_id = concept["concept_id"]
    return {
        "load_id": load.load_id,
        "source": "site",
        "concept_id": concept_id,
        "name": concept["name"] or terms[0],
        "category": concept["category"],
        "cui": concept["cui"] or (concept_id if _CUI.fullmatch(concept_id) else None),
        "terms": terms,
        "parent_ids": [],
    }
