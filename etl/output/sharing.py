"""What may leave the warehouse. Exports and the report read tables only through `shareable`."""

from etl.database import Database, identifier
from etl.errors import EtlError

KNOWLEDGE_TABLES = (
    "disease_symptoms",
    "disease_drugs",
    "associations",
    "associations_by_group",
    "abbreviations",
    "sense_inventory",
    "abbreviation_senses",
)
VOCABULARY_TABLES = ("concepts", "concept_terms")
# Every other public table is about single notes or patients, or may quote them.
WITHOUT_PATIENT_DATA = (*KNOWLEDGE_TABLES, *VOCABULARY_TABLES, "filter_counts")


def shareable(database: Database, table: str, min_cell: int = 0) -> str:
    """A query for the table, less forms and senses that nothing backs, and rows on fewer than `min_cell` patients."""
    columns = database.query(f"FROM main.{identifier(table)} LIMIT 0")[0]
    conditions = ["is_backed"] if "is_backed" in columns else []
    if min_cell > 1 and table not in VOCABULARY_TABLES:
        conditions.append(_rests_on_enough(table, columns, min_cell))
    masks = ""
    if min_cell > 1 and "explained_by" in columns:
        # The explaining disease may itself rest on too few patients to be named.
        masks = f"""REPLACE (CASE
            WHEN explained_by IS NULL
                OR explained_by IN (SELECT subject FROM associations WHERE n_patients >= {min_cell:d})
            THEN explained_by ELSE 'another disease'
        END AS explained_by)"""
    return f"SELECT * {masks} FROM main.{identifier(table)} AS shared WHERE {' AND '.join(conditions) or 'TRUE'}"


def _rests_on_enough(table: str, columns: list[str], min_cell: int) -> str:
    if "n_patients" in columns:
        return f"n_patients >= {min_cell:d}"
    if table not in KNOWLEDGE_TABLES:
        raise EtlError(f"--min-cell cannot protect {table}, whose rows have no count of patients. Leave one out.")
    sense = "IS NULL" if table == "abbreviations" else "= shared.sense"
    is_common = f"""EXISTS (
        FROM abbreviation_patient_counts AS counts
        WHERE counts.abbreviation = shared.abbreviation AND counts.sense {sense} AND n_patients >= {min_cell:d}
    )"""
    # A sense that an inventory gives says nothing about any patient.
    return f"(source <> 'notes' OR {is_common})" if table == "abbreviation_senses" else is_common
