"""Settles notes that share an id, after a load has written all its rows.

Checking afterwards lets the text be written once, with no index and no staging copy.
"""

import json
import os
from collections.abc import Mapping
from pathlib import Path

from etl.database import Database, literal
from etl.errors import EtlError
from etl.load.ledger import Load, loads_from
from etl.load.note_rows import DETAILS, MADE_UP_ID

_KEEP_BOTH = "If this is another export, pass --id-prefix to keep both."
_OTHER_DETAILS = " OR ".join(f"new.{name} IS NOT NULL AND new.{name} IS DISTINCT FROM old.{name}" for name in DETAILS)


def drop_repeats(database: Database, load: Load, first_key: int) -> None:
    """Keeps the first of the rows in this load that share an id."""
    repeats = database.rows(
        """
        WITH fresh AS NOT MATERIALIZED (
            SELECT note_id, note_key, text_hash, patient_id FROM notes WHERE note_key >= ?
        ),
        firsts AS (SELECT min(note_key) AS note_key FROM fresh GROUP BY note_id HAVING count(*) > 1)
        SELECT later.note_key, first.note_key,
            later.text_hash = first.text_hash AND later.patient_id IS NOT DISTINCT FROM first.patient_id
        FROM firsts
        JOIN fresh AS first USING (note_key)
        JOIN fresh AS later ON later.note_id = first.note_id AND later.note_key > first.note_key
        ORDER BY later.note_key
        """,
        [first_key],
    )
    for key, earlier_key, is_same in repeats:
        if not is_same:
            problem = (
                f"it has the same note id as row {earlier_key - first_key} but a different text or patient "
                "(--id-column names another column of ids, and --id-column '' makes ids up)"
            )
            load.bad_rows.report(load.path, key - first_key, problem)
    if repeats:
        keys = [key for key, _, _ in repeats]
        database.execute("DELETE FROM notes WHERE note_key IN (SELECT unnest(?::BIGINT[]))", [keys])
    if n_same := sum(is_same for _, _, is_same in repeats):
        load.remarks.append(f"{n_same:,} repeated rows left out")


def tell_folders_apart(database: Database, load: Load, first_key: int, replace: bool) -> None:
    """A text file's id is its name. Where another folder has other notes of those names, the folder joins the id."""
    path = load.path.resolve()
    if replace and not loads_from(database, "notes", path):
        return  # corrections, kept in a folder of their own
    rival = database.value(
        """
        SELECT arg_min(loads.path, loads.load_id)
        FROM notes AS new JOIN notes AS old USING (note_id) JOIN loads ON loads.load_id = old.load_id
        WHERE new.note_key >= $1 AND old.note_key < $1 AND new.text_hash <> old.text_hash AND loads.path <> $2
        """,
        [first_key, str(path)],
    )
    folder = path if path.is_dir() else path.parent
    if rival and (parts := folder.parts[len(os.path.commonprefix([folder.parts, Path(rival).parts])) :]):
        prefix = "".join(f"{part}/" for part in parts)
        database.execute("UPDATE notes SET note_id = ? || note_id WHERE note_key >= ?", [prefix, first_key])
        load.remarks.append(f"their ids start with {prefix}, as another folder has files of the same names")


def refuse_second_reading(
    database: Database, load: Load, first_key: int, chosen: Mapping[str, str], id_prefix: str
) -> None:
    """Other columns give the same notes other ids, so they would count twice, and outlive their patient's removal."""
    earlier = database.rows(
        "SELECT load_id, options FROM loads WHERE kind = 'notes' AND (file_hash = ? OR path = ?)",
        [load.file_hash, str(load.path.resolve())],
    )
    for load_id, options in ((load_id, json.loads(options)) for load_id, options in earlier):
        is_read_otherwise = options.get("columns", {}) != chosen and options.get("id_prefix", "") == id_prefix
        if is_read_otherwise and database.rows(
            "SELECT 1 FROM notes WHERE note_key >= ? AND text_hash IN (SELECT text_hash FROM notes WHERE load_id = ?) "
            "LIMIT 1",
            [first_key, load_id],
        ):
            raise EtlError(
                f"{load.path} is load {load_id}, read with other columns, so its notes would be there twice. "
                f"Pass the same column options, or run `etl remove load {load_id}` first."
            )


def settle_with_earlier_loads(database: Database, load: Load, first_key: int, replace: bool) -> None:
    """Leaves one row in `notes` for each id. The other moves to `note_versions`, in case of a removal."""
    database.execute(
        f"""
        CREATE OR REPLACE TEMP TABLE clashes AS
        SELECT new.note_key AS new_key, old.note_key AS old_key, old.load_id AS old_load_id,
            {", ".join(f"old.{name}" for name in DETAILS)},
            new.text_hash = old.text_hash AS is_same_text,
            -- Notes with the same made-up id differ in line endings at most.
            NOT is_same_text AND NOT regexp_matches(new.note_id, {literal(MADE_UP_ID)}) AS has_other_text,
            coalesce(new.patient_id <> old.patient_id, false) AS has_other_patient,
            {_OTHER_DETAILS} AS has_other_details,
            {replace} AND (has_other_text OR has_other_details) AS is_replaced
        FROM notes AS new JOIN notes AS old USING (note_id)
        WHERE new.note_key >= {first_key} AND old.note_key < {first_key}
        """
    )
    _refuse_clashes(database, load, first_key, replace)
    n_replaced, n_kept, n_with_other_details = database.rows(
        """
        SELECT count(*) FILTER (is_replaced), count(*) FILTER (NOT is_replaced),
            count(*) FILTER (has_other_details AND NOT is_replaced)
        FROM clashes
        """
    )[0]
    if n_replaced or n_kept:
        _set_aside(database)
    database.execute("DROP TABLE clashes")
    remarks = {
        "notes replaced": n_replaced,
        "notes were already loaded": n_kept,
        "of those differ in patient, encounter, type or date (--replace updates them)": n_with_other_details,
    }
    load.remarks += [f"{count:,} {remark}" for remark, count in remarks.items() if count]


def _refuse_clashes(database: Database, load: Load, first_key: int, replace: bool) -> None:
    refusals = {
        "has_other_patient": (
            "for another patient",
            f"{_KEEP_BOTH} --replace never takes another patient's note.",
        )
    }
    if not replace:
        refusals["has_other_text"] = (
            "with a different text",
            f"{_KEEP_BOTH} If it corrects the note, pass --replace.",
        )
    for condition, (clash, remedy) in refusals.items():
        count, key, old_load_id = database.rows(
            f"SELECT count(*), min(new_key), arg_min(old_load_id, new_key) FROM clashes WHERE {condition}"
        )[0]
        if count:
            place = f"{load.path}, row {key - first_key}"
            if load.path.is_dir():
                name = database.value("SELECT note_id FROM notes WHERE note_key = ?", [key])
                place = f"{load.path}, file {name}"
            others = f", as are {count - 1:,} more" if count > 1 else ""
            raise EtlError(f"{place}: its note id is already loaded {clash} (load {old_load_id}){others}. {remedy}")


def _set_aside(database: Database) -> None:
    # A correction need not repeat whose note it is.
    inherited = ", ".join(f"{name} = coalesce(notes.{name}, clashes.{name})" for name in DETAILS)
    lacks_any = " OR ".join(f"notes.{name} IS NULL AND clashes.{name} IS NOT NULL" for name in DETAILS)
    database.execute(
        f"""
        UPDATE notes SET {inherited} FROM clashes WHERE note_key = new_key AND is_replaced AND ({lacks_any});
        INSERT INTO note_versions BY NAME SELECT * EXCLUDE (text) FROM notes
        WHERE note_key IN (SELECT if(is_replaced, old_key, new_key) FROM clashes WHERE is_same_text);
        INSERT INTO note_versions BY NAME SELECT * FROM notes
        WHERE note_key IN (SELECT if(is_replaced, old_key, new_key) FROM clashes WHERE NOT is_same_text);
        DELETE FROM notes WHERE note_key IN (SELECT if(is_replaced, old_key, new_key) FROM clashes)
        """
    )
