"""Loads senses of abbreviations."""

from pathlib import Path

import pyarrow as pa

from etl.database import Database
from etl.errors import EtlError
from etl.load.ledger import Load, loads_from, record_edited_load
from etl.readers.senses import Sense, read_senses, sense_format


def load_adam(
    database: Database,
    path: Path,
    *,
    format: str | None = None,
    encoding: str = "utf-8",
    skip_bad_rows: bool = False,
) -> Load:
    """Loads ADAM's `adam_database` file."""
    format = sense_format(path, encoding, format)
    if format != "adam":
        raise EtlError(f"{path} is not laid out as ADAM is. Load other inventories with `etl load abbreviations`.")
    return _load(database, "adam", path, format, "adam", encoding, skip_bad_rows)


def load_abbreviations(
    database: Database,
    path: Path,
    *,
    format: str | None = None,
    encoding: str = "utf-8",
    site: bool = False,
    skip_bad_rows: bool = False,
) -> Load:
    """Loads an inventory or a filled-in review file. `site` makes its senses win, as a reviewer's do."""
    format = sense_format(path, encoding, format)
    source = "site" if site else {"review": "site", "adam": "adam", "lrabr": "lrabr"}.get(format, path.name)
    return _load(database, "abbreviations", path, format, source, encoding, skip_bad_rows)


def _load(
    database: Database, kind: str, path: Path, format: str, source: str, encoding: str, skip_bad_rows: bool
) -> Load:
    def fill(load: Load) -> None:
        listed = list(read_senses(path, format, encoding, load.bad_rows))
        senses = [sense for sense in listed if sense.sense]
        if n_unanswered := len(listed) - len(senses):
            load.remarks.append(f"{n_unanswered:,} abbreviations have no answer yet")
        if format == "review" and (kept := _earlier_answers(database, path, listed)):
            load.remarks.append(f"{len(kept):,} earlier answers kept, for abbreviations that it no longer lists")
            senses += kept
        # Rows that differ only in columns that are not read, such as Meta-Inventory's source, are one.
        senses = list(dict.fromkeys(senses))
        load.n_rows = len(senses)
        if senses:
            columns = [[load.load_id] * len(senses), [source] * len(senses), *zip(*senses, strict=True)]
            database.insert("loaded_senses", pa.table(columns, names=["load_id", "source", *Sense._fields]))

    options = {"format": format, "encoding": encoding, "site": source == "site"}
    return record_edited_load(database, kind, path, options, fill, skip_bad_rows=skip_bad_rows)


def _earlier_answers(database: Database, path: Path, listed: list[Sense]) -> list[Sense]:
    """The next round's review file is written over the last one, and lacks what has been answered."""
    answers = database.rows(
        "SELECT abbreviation, sense, cui, frequency FROM loaded_senses "
        "WHERE source = 'site' AND list_contains(?::INTEGER[], load_id)",
        [loads_from(database, "abbreviations", path)],
    )
    forms = {sense.abbreviation for sense in listed}
    return [Sense(*answer) for answer in answers if answer[0] not in forms]
