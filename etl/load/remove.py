"""Takes a load or a patient out, by copying the rest into a fresh warehouse. Build again afterwards."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from etl.database import Database, rewritten_database
from etl.errors import EtlError
from etl.load.erased import Erased, remember_erased
from etl.load.ledger import TABLES, mark_changed
from etl.load.note_rows import DETAILS
from etl.settings import Settings

_RECORDS_OF_THE_BUILD = ("built", "last_build")


def remove_load(path: Path, settings: Settings, load_id: int) -> str:
    """Removes what the load brought, but for the notes that another load brought too."""
    with rewritten_database(path, settings) as database:
        found = database.rows("SELECT kind, path FROM warehouse.main.loads WHERE load_id = ?", [load_id])
        if not found:
            raise EtlError(f"There is no load {load_id}. `etl status` lists the loads.")
        kind, source = found[0]
        survives = f"load_id <> {load_id:d}"
        _copy_tables(database, dict.fromkeys((*TABLES[kind], "note_versions", "bad_rows", "loads"), survives))
        n_restored = _restore_other_versions(database, load_id) if kind == "notes" else 0
        mark_changed(database, *TABLES[kind])
    restored = f"; {n_restored:,} of its notes stay as other loads brought them" if n_restored else ""
    return f"Removed load {load_id} ({kind} from {source}){restored}."


def remove_patients(path: Path, settings: Settings, patient_ids: Sequence[str]) -> str:
    """Removes the patients' notes and NLP output, and keeps later loads from bringing them back."""
    patient_ids = [patient_id.strip() for patient_id in patient_ids]
    with rewritten_database(path, settings) as database:
        _find_their_notes(database, patient_ids)
        is_theirs = "coalesce(patient_id IN (FROM their_ids), false)"
        names_their_note = "note_id IN (FROM their_notes)"
        survives = f"NOT ({is_theirs} OR patient_id IS NULL AND {names_their_note})"
        documents = "SELECT load_id, note_id FROM warehouse.internal.loaded_documents"
        _copy_tables(
            database,
            {
                **dict.fromkeys(("notes", "note_versions", "loaded_documents"), survives),
                **dict.fromkeys(("loads", "bad_rows"), "false"),  # copied below
                "loaded_mentions": f"""
                    (load_id, note_id) IN ({documents} WHERE {survives})
                    OR NOT {names_their_note} AND (load_id, note_id) NOT IN ({documents} WHERE {is_theirs})
                """,
            },
        )
        _check_all_known(database, patient_ids)
        _copy_loads_without_their_paths(database)
        remember_erased(database, "patient", patient_ids)
        remember_erased(database, "note", (note_id for (note_id,) in database.rows("FROM their_notes")))
        mark_changed(database, *TABLES["notes"], *TABLES["nlp"])
        n_notes, n_documents = (
            database.value(f"SELECT (SELECT count(*) FROM warehouse.{table}) - count(*) FROM {table}")
            for table in ("main.notes", "internal.loaded_documents")
        )
    return (
        f"Removed {len(set(patient_ids)):,} patient(s): {n_notes:,} note(s) and "
        f"{n_documents:,} NLP document(s). Later loads leave them out."
    )


def _copy_tables(database: Database, surviving_rows: Mapping[str, str]) -> None:
    tables = database.rows("SELECT schema_name, table_name FROM duckdb_tables() WHERE database_name = 'fresh'")
    for schema, table in tables:
        if table not in _RECORDS_OF_THE_BUILD:
            database.execute(
                f"DELETE FROM fresh.{schema}.{table}; "  # a new warehouse has its format and counters
                f"INSERT INTO fresh.{schema}.{table} BY NAME "
                f"FROM warehouse.{schema}.{table} WHERE {surviving_rows.get(table, 'true')}"
            )


def _restore_other_versions(database: Database, load_id: int) -> int:
    """Where the removed load held a note, the latest version from another load takes its place."""
    details = ", ".join(f"arg_max({name}, note_key) AS {name}" for name in DETAILS)
    database.execute(
        f"""
        -- A version without text borrows it from another row, which may be one that is going.
        UPDATE note_versions SET text = lender.text
        FROM (FROM warehouse.main.notes UNION ALL FROM warehouse.internal.note_versions) AS lender
        WHERE lender.load_id = {load_id} AND lender.text IS NOT NULL AND note_versions.text IS NULL
            AND lender.note_id = note_versions.note_id AND lender.text_hash = note_versions.text_hash;

        CREATE TEMP TABLE restored AS
        SELECT note_id, {details}, arg_max(text_hash, note_key) AS text_hash, max(note_key) AS note_key,
            arg_max(load_id, note_key) AS load_id
        FROM note_versions ANTI JOIN notes USING (note_id)
        GROUP BY note_id;

        INSERT INTO notes BY NAME
        SELECT restored.*, lender.text
        FROM restored
        JOIN (
            SELECT note_id, text_hash, min(note_key) AS lender_key FROM note_versions
            WHERE text IS NOT NULL GROUP BY ALL
        ) USING (note_id, text_hash)
        JOIN note_versions AS lender ON lender.note_key = lender_key;

        DELETE FROM note_versions WHERE note_key IN (SELECT note_key FROM restored)
        """
    )
    return int(database.value("SELECT count(*) FROM restored"))


def _find_their_notes(database: Database, patient_ids: Sequence[str]) -> None:
    """A note may be tied to its patient only by a second load of it, or by NLP output."""
    database.execute("CREATE TEMP TABLE their_ids AS SELECT unnest(?::VARCHAR[]) AS patient_id", [patient_ids])
    database.execute(
        """
        CREATE TEMP TABLE their_rows AS
        SELECT note_id, patient_id FROM (
            SELECT note_id, patient_id FROM warehouse.main.notes
            UNION ALL SELECT note_id, patient_id FROM warehouse.internal.note_versions
            UNION ALL SELECT note_id, patient_id FROM warehouse.internal.loaded_documents
        ) SEMI JOIN their_ids USING (patient_id);

        CREATE TEMP TABLE their_notes AS
        SELECT note_id FROM their_rows
        EXCEPT SELECT note_id FROM warehouse.main.notes WHERE patient_id NOT IN (FROM their_ids)
        """
    )


def _check_all_known(database: Database, patient_ids: Sequence[str]) -> None:
    """A mistyped id must not pass for a patient removed."""
    if not patient_ids:
        raise EtlError("Name at least one patient id to remove.")
    present = {patient_id for (patient_id,) in database.rows("SELECT DISTINCT patient_id FROM their_rows")}
    erased = Erased(database)
    for place, patient_id in enumerate(patient_ids, start=1):
        if patient_id not in present and not erased.has("", patient_id):
            raise EtlError(
                f"No note or NLP document has patient id number {place} of the {len(patient_ids)} given, so "
                "nothing was removed. Check it against notes.patient_id, leading zeros included."
            )


def _copy_loads_without_their_paths(database: Database) -> None:
    """A file that held only these patients may be named after them."""
    before, after = (
        " UNION ".join(
            f"SELECT load_id FROM {catalog}.{table}"
            for table in ("main.notes", "internal.note_versions", "internal.loaded_documents")
        )
        for catalog in ("warehouse", "fresh")
    )
    path = "if(load_id IN (FROM emptied), '(removed)', path) AS path"
    options = "if(load_id IN (FROM emptied), '{}', options) AS options"
    database.execute(
        f"""
        CREATE TEMP TABLE emptied AS ({before}) EXCEPT ({after});
        INSERT INTO loads SELECT * REPLACE ({path}, {options}) FROM warehouse.main.loads ORDER BY load_id;
        INSERT INTO bad_rows SELECT * REPLACE ({path}) FROM warehouse.main.bad_rows
        """
    )
