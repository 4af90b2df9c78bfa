"""The warehouse's record that its results come from notes on a cluster, and what other commands say because of it."""

import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass

from etl.database import Database
from etl.errors import EtlError
from etl.progress import log

# Listed in `built`, so that a build of the warehouse's own notes drops it.
TABLE = "external_notes"


@dataclass(frozen=True)
class ExternalNotes:
    source: str
    n_notes: int
    fingerprint: str
    location: str
    public_tables: list[str]  # each is a Parquet folder in the location
    internal_tables: list[str]

    @property
    def command(self) -> str:
        return f"`etl build --engine spark --notes {shlex.quote(self.source)}`"

    def __str__(self) -> str:
        return (
            f"The results come from {self.n_notes:,} notes in {self.source}. Their per-note tables "
            f"({', '.join(self.public_tables)}) are Parquet folders in {self.location}. "
            f"Only {self.command} sees whether those notes have changed."
        )

    def where_is(self, table: str) -> str:
        if table in self.public_tables:
            return f"{table} stayed on the cluster, as Parquet in {self.location}/{table}. Query it there with Spark."
        return f"This needs the notes, which stayed on the cluster, in {self.source}. Query them there with Spark."


def external_notes(database: Database) -> ExternalNotes | None:
    return ExternalNotes(*database.rows(f"FROM {TABLE}")[0]) if database.has_table(TABLE) else None


def record(database: Database, notes: ExternalNotes) -> None:
    columns = ", ".join(f"? AS {name}" for name in vars(notes))
    database.execute(f"CREATE TABLE internal.{TABLE} AS SELECT {columns}", astuple(notes))


def check_may_replace(database: Database, notes: ExternalNotes, tables: tuple[str, ...]) -> None:
    """Before a build of the warehouse's own notes."""
    if tables or not database.rows("FROM notes LIMIT 1"):
        raise EtlError(
            f"The results in {database.path} come from notes in {notes.source}, and this build would replace them. "
            f"Run {notes.command} to bring them up to date, or pass --db for another warehouse."
        )
    log.warning("Replacing the results from %s with those of the warehouse's own notes", notes.source)


def warn_if_about_notes(database: Database, asked: str) -> None:
    """The table `notes` is always there, so asking for it does not fail."""
    if re.search(r"\bnotes\b", asked, re.IGNORECASE) and (notes := external_notes(database)):
        log.warning("The table `notes` lacks the notes behind these results, which are in %s.", notes.source)


@contextmanager
def saying_where(database: Database) -> Iterator[None]:
    """Turns "no such table" into where the table is."""
    try:
        yield
    except EtlError as error:
        missing = re.search(r"(?:Table with name|There is no table) \W?(\w+)", str(error))
        notes = external_notes(database) if missing else None
        if missing and notes and (table := missing[1].lower()) in notes.public_tables + notes.internal_tables:
            raise EtlError(notes.where_is(table)) from None
        raise
