"""The record of loads: what came from which file, so that no file is loaded twice."""

import json
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pyarrow as pa
import xxhash

from etl.database import Database
from etl.errors import EtlError
from etl.readers.bad_rows import BadRows

# The tables that each kind of load writes to.
TABLES = {
    "notes": ("notes",),
    "umls": ("umls_terms", "umls_types", "umls_parents"),
    "ontology": ("loaded_concepts",),
    "terms": ("loaded_concepts",),
    "adam": ("loaded_senses",),
    "abbreviations": ("loaded_senses",),
    "nlp": ("loaded_documents", "loaded_mentions"),
}


@dataclass
class Load:
    """One file or folder on its way in and, afterwards, what happened to it."""

    load_id: int
    kind: str
    path: Path
    file_hash: str
    bad_rows: BadRows
    n_rows: int = 0
    was_already_loaded: bool = False
    remarks: list[str] = field(default_factory=list)  # for the user, such as "33 empty notes left out"


def record_load(
    database: Database,
    kind: str,
    path: Path,
    options: Mapping[str, Any],
    fill: Callable[[Load], None],
    *,
    skip_bad_rows: bool = False,
    is_outdated: Callable[[int], bool] = lambda load_id: False,
    files: Sequence[Path] = (),
) -> Load:
    """Calls `fill` to write the rows, unless this content was loaded with these options before.

    `is_outdated` can say that such an earlier load no longer stands. Runs inside the caller's transaction.
    `files` are the ones that are read, where those are not simply the path.
    """
    file_hash = xxhash.xxh3_128_hexdigest("".join(map(content_hash, files)).encode()) if files else content_hash(path)
    options_json = json.dumps({name: value for name, value in options.items() if value}, sort_keys=True)
    earlier = database.value(
        "SELECT max(load_id) FROM loads WHERE kind = ? AND file_hash = ? AND options = ?",
        [kind, file_hash, options_json],
    )
    if earlier is not None and not is_outdated(earlier):
        return Load(earlier, kind, path, file_hash, BadRows(), was_already_loaded=True)

    load_id = database.value("UPDATE counters SET next_load_id = next_load_id + 1 RETURNING next_load_id - 1")
    load = Load(load_id, kind, path, file_hash, BadRows(skip_bad_rows))
    fill(load)

    bad = load.bad_rows.found
    if bad:
        columns = [[load_id] * len(bad), *zip(*bad, strict=True)]
        database.insert("bad_rows", pa.table(columns, names=["load_id", "path", "row_number", "problem"]))
        load.remarks.append(f"{len(bad):,} bad rows skipped; the table bad_rows lists them")
    now = datetime.now(UTC).replace(tzinfo=None)
    database.execute(
        "INSERT INTO loads VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        [load_id, kind, str(path.resolve()), file_hash, options_json, load.n_rows, len(bad), now],
    )
    mark_changed(database, *TABLES[kind])
    return load


def record_edited_load(
    database: Database,
    kind: str,
    path: Path,
    options: Mapping[str, Any],
    fill: Callable[[Load], None],
    *,
    skip_bad_rows: bool = False,
) -> Load:
    """`record_load` for a file that people edit: it takes the place of what its path brought before."""
    earlier = loads_from(database, kind, path)

    def fill_and_forget(load: Load) -> None:
        fill(load)
        for load_id in earlier:
            for table in (*TABLES[kind], "bad_rows", "loads"):
                database.execute(f"DELETE FROM {table} WHERE load_id = ?", [load_id])
            load.remarks.append(f"replaces load {load_id} of the same file")

    def is_outdated(load_id: int) -> bool:
        return bool(earlier) and load_id not in earlier

    return record_load(
        database, kind, path, options, fill_and_forget, skip_bad_rows=skip_bad_rows, is_outdated=is_outdated
    )


def loads_from(database: Database, kind: str, path: Path) -> list[int]:
    rows = database.rows("SELECT load_id FROM loads WHERE kind = ? AND path = ?", [kind, str(path.resolve())])
    return [load_id for (load_id,) in rows]


def has_lost_rows(database: Database, load_id: int, *tables: str) -> bool:
    """Whether later loads have replaced some of the rows that this one put in these tables."""
    n_left = sum(database.value(f"SELECT count(*) FROM {table} WHERE load_id = ?", [load_id]) for table in tables)
    return bool(n_left < database.value("SELECT n_rows FROM loads WHERE load_id = ?", [load_id]))


def mark_changed(database: Database, *tables: str) -> None:
    """Makes everything that is built from these tables stale."""
    for table in tables:
        database.execute("DELETE FROM revisions WHERE table_name = ?", [table])
        database.execute("INSERT INTO revisions VALUES (?, ?)", [table, uuid.uuid4().hex])


def content_hash(path: Path) -> str:
    """Of a file's bytes, or of the names and bytes of a folder's files."""
    if not path.exists():
        raise EtlError(f"{path} does not exist. Check the path.")
    digest = xxhash.xxh3_128()
    for file in sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]:
        digest.update(file.relative_to(path).as_posix().encode() + b"\0")
        with file.open("rb") as stream:
            while block := stream.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()
