"""Remembers removed patients and their notes, as salted hashes, so that no later load brings them back."""

import hashlib
import secrets
from collections.abc import Iterable
from typing import TypeVar

import pyarrow as pa

from etl.database import Database

Rows = TypeVar("Rows", pa.RecordBatch, pa.Table)


class Erased:
    """The removed patients and notes. It reads the warehouse only when made, so any thread may use it."""

    def __init__(self, database: Database) -> None:
        self._salt = _salt(database)
        self._hashes = set(database.rows("SELECT kind, id_hash FROM erased"))
        self.n_left_out = 0

    def leave_out(self, rows: Rows) -> Rows:
        """The rows that are not a removed patient's. They have note_id, and may have patient_id."""
        if not self._hashes:
            return rows
        note_ids = rows["note_id"].to_pylist()
        has_patients = "patient_id" in rows.schema.names
        patient_ids = rows["patient_id"].to_pylist() if has_patients else [None] * len(rows)
        kept = rows.filter(pa.array([not self.has(*ids) for ids in zip(note_ids, patient_ids, strict=True)], "bool"))
        self.n_left_out += len(rows) - len(kept)
        return kept

    def has(self, note_id: str, patient_id: str | None = None) -> bool:
        """The patient decides where one is named: another export may use the note id for someone else."""
        kind, identifier = ("patient", patient_id) if patient_id else ("note", note_id)
        return bool(self._hashes) and (kind, _hash(self._salt, identifier)) in self._hashes


def remember_erased(database: Database, kind: str, identifiers: Iterable[str]) -> None:
    """`kind` is patient or note."""
    salt = _salt(database)
    if not salt:
        salt = secrets.token_hex(16)
        database.execute("INSERT INTO erased VALUES ('salt', ?)", [salt])
    hashes = sorted({_hash(salt, identifier) for identifier in identifiers})
    database.execute("INSERT INTO erased SELECT ?, unnest(?::VARCHAR[])", [kind, hashes])


def _salt(database: Database) -> str:
    return database.value("SELECT id_hash FROM erased WHERE kind = 'salt'") or ""


def _hash(salt: str, identifier: str) -> str:
    return hashlib.sha256(f"{salt}{identifier}".encode()).hexdigest()
