"""Loads an OBO ontology or OMOP's CONCEPT table."""

import re
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from etl.database import Database
from etl.errors import EtlError
from etl.load.ledger import Load, has_lost_rows, record_load
from etl.readers.obo import read_obo
from etl.readers.streams import read_start
from etl.readers.table import check_format, read_table, table_format
from etl.settings import CATEGORIES

_OMOP_REQUIRED = ("concept_id", "concept_name", "domain_id")
_OMOP_COLUMNS = dict.fromkeys((*_OMOP_REQUIRED, "vocabulary_id", "concept_class_id", "concept_code"), ())

_OMOP_CATEGORY = """
    CASE
        WHEN lower(domain_id) = 'drug' THEN 'drug'
        WHEN lower(domain_id) NOT LIKE 'condition%' THEN 'other'
        WHEN domain_id IS NULL THEN NULL
        -- ICD's chapters of symptoms and signs.
        WHEN vocabulary_id LIKE 'ICD10%' AND concept_code LIKE 'R%' THEN 'symptom'
        WHEN vocabulary_id = 'ICD9CM' AND left(concept_code, 2) IN ('78', '79') THEN 'symptom'
        WHEN concept_class_id ILIKE '%symptom%' THEN 'symptom'
        -- Releases without the class Disorder call every SNOMED condition a Clinical Finding.
        WHEN concept_class_id = 'Clinical Finding' AND EXISTS (FROM omop_concepts WHERE concept_class_id = 'Disorder')
            THEN 'symptom'
        ELSE 'disease'
    END
"""


def load_ontology(
    database: Database,
    path: Path,
    *,
    format: str | None = None,
    category: str | None = None,
    encoding: str = "utf-8",
    skip_bad_rows: bool = False,
) -> Load:
    """`category` is given to every term of an OBO file."""
    check_format(format, ("obo", "omop"))
    if category and category not in CATEGORIES:
        raise EtlError(f"There is no category {category!r}. Pass --category with one of: {', '.join(CATEGORIES)}.")
    format = format or _recognised_format(path, encoding)
    if category and format == "omop":
        raise EtlError(f"{path} is read as OMOP's CONCEPT, whose domains give the categories. Leave --category out.")

    def fill(load: Load) -> None:
        if format == "obo":
            _load_obo(database, load, read_obo(path, load.bad_rows, encoding=encoding, category=category))
        else:
            _load_omop(database, load, encoding)

    return record_load(
        database,
        "ontology",
        path,
        {"format": format, "category": category, "encoding": encoding},
        fill,
        skip_bad_rows=skip_bad_rows,
        is_outdated=lambda load_id: has_lost_rows(database, load_id, "loaded_concepts"),
    )


def _recognised_format(path: Path, encoding: str) -> str:
    if table_format(path, encoding) in ("parquet", "xlsx"):
        return "omop"
    start = read_start(path, encoding)
    if re.search(r"^(format-version:|\[Term\])", start, re.MULTILINE):
        return "obo"
    if re.search(r"concept.?id", start, re.IGNORECASE):
        return "omop"
    raise EtlError(
        f"{path} is neither an OBO file nor OMOP's CONCEPT table. Download the ontology's .obo file, "
        "not its OWL or JSON; for a list of your own, use `etl load terms`."
    )


def _load_obo(database: Database, load: Load, concepts: pa.Table) -> None:
    source = concepts["source"][0].as_py()
    with database.view_of("obo_concepts", concepts):
        # An earlier release goes whole, so that terms made obsolete since go too.
        n_replaced = database.value(
            """
            DELETE FROM loaded_concepts WHERE load_id IN (
                SELECT load_id FROM loaded_concepts
                SEMI JOIN obo_concepts USING (source, concept_id)
                WHERE load_id IN (SELECT load_id FROM loads WHERE kind = 'ontology')
            )
            """
        )
        load.n_rows = database.value(
            f"INSERT INTO loaded_concepts BY NAME SELECT {load.load_id} AS load_id, * FROM obo_concepts"
        )
    if not _describe_categories(database, load, source):
        load.remarks.append("nothing tells what its terms are, so notes are not searched for them: pass --category")
    if n_replaced:
        load.remarks.append(f"replaces the {source} loaded before")


def _load_omop(database: Database, load: Load, encoding: str) -> None:
    database.execute(f"CREATE TEMP TABLE omop_concepts ({', '.join(f'{name} VARCHAR' for name in _OMOP_COLUMNS)})")
    for batch in read_table(load.path, _OMOP_COLUMNS, _OMOP_REQUIRED, bad_rows=load.bad_rows, encoding=encoding):
        cells = pa.table({name: pc.utf8_trim_whitespace(batch[name]) for name in _OMOP_COLUMNS})
        has_id = pc.match_substring_regex(cells["concept_id"], r"^\d+(\.0)?$").fill_null(False)
        for number in batch["row_number"].filter(pc.invert(has_id)).to_pylist():
            load.bad_rows.report(load.path, number, "its concept_id is not a whole number")
        database.insert("omop_concepts", cells.filter(has_id))
    omop_id = "'OMOP:' || split_part(concept_id, '.', 1)"
    n_replaced = database.value(
        f"DELETE FROM loaded_concepts WHERE source = 'omop' AND concept_id IN (SELECT {omop_id} FROM omop_concepts)"
    )
    load.n_rows = database.value(
        f"""
        INSERT INTO loaded_concepts (load_id, source, concept_id, name, category, terms, parent_ids)
        SELECT {load.load_id}, 'omop', {omop_id}, coalesce(concept_name, {omop_id}), {_OMOP_CATEGORY}, [], []
        FROM omop_concepts
        """
    )
    database.execute("DROP TABLE omop_concepts")
    _describe_categories(database, load, "omop")
    if n_replaced:
        load.remarks.append(f"{n_replaced:,} concepts loaded before are replaced")


def _describe_categories(database: Database, load: Load, source: str) -> bool:
    """Says whether any concept is of a category that the build counts."""
    counts = dict(
        database.rows("SELECT category, count(*) FROM loaded_concepts WHERE load_id = ? GROUP BY 1", [load.load_id])
    )
    found = [f"{counts[category]:,} {category}s" for category in CATEGORIES if category in counts]
    if found:
        load.remarks.append(f"{source}: {', '.join(found)}")
    return bool(found)
