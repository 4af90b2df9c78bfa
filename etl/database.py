"""The one place that opens DuckDB connections and runs SQL."""

from __future__ import annotations

import inspect
import os
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb
import duckdb.func

from etl.errors import EtlError
from etl.paths import SCHEMA
from etl.settings import Settings, thread_count

if TYPE_CHECKING:
    import pyarrow as pa

FORMAT_VERSION = 1

# Small row groups let a few thousand long notes use every core and bound the memory of a write.
_ROW_GROUP_SIZE = 16_384
# Storage version 1.4 lets older clients read the file.
_WRITE_OPTIONS = f"STORAGE_VERSION 'v1.4.0', ROW_GROUP_SIZE {_ROW_GROUP_SIZE}"
# The rest is for Python: the vocabulary and the batches in flight.
_DUCKDB_SHARE_OF_MEMORY = 0.5


class QueryError(EtlError):
    """DuckDB refused or failed a statement."""


def literal(value: Any) -> str:
    """A value as SQL, for the places that take no parameters."""
    if isinstance(value, bool | int | float):
        return repr(value)
    return "'" + str(value).replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


class Database:
    """An open warehouse. Tables of the `internal` schema need no prefix."""

    def __init__(self, connection: duckdb.DuckDBPyConnection, path: Path, settings: Settings) -> None:
        self._connection = connection
        self.path = path
        self.settings = settings

    def execute(self, sql: str, parameters: Sequence[Any] = ()) -> None:
        with _explained(self.path):
            self._connection.execute(sql, parameters)

    def query(self, sql: str, parameters: Sequence[Any] = ()) -> tuple[list[str], list[tuple[Any, ...]]]:
        """Column names and rows."""
        with _explained(self.path):
            result = self._connection.execute(sql, parameters)
            return [column[0] for column in result.description], result.fetchall()

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
        return self.query(sql, parameters)[1]

    def records(self, sql: str, parameters: Sequence[Any] = ()) -> list[dict[str, Any]]:
        columns, rows = self.query(sql, parameters)
        return [dict(zip(columns, row, strict=True)) for row in rows]

    def value(self, sql: str, parameters: Sequence[Any] = ()) -> Any:
        """The first cell, or None when there is no row."""
        rows = self.rows(sql, parameters)
        return rows[0][0] if rows else None

    def arrow(self, sql: str, parameters: Sequence[Any] = ()) -> pa.Table:
        with _explained(self.path):
            return self._connection.sql(sql, params=parameters or None).to_arrow_table()

    def batches(self, sql: str, size: int) -> Iterator[pa.RecordBatch]:
        """Streams committed rows over a connection of its own, so this one can write meanwhile."""
        with _explained(self.path), self.session() as other:
            yield from other._connection.sql(sql).to_arrow_reader(size)

    @contextmanager
    def session(self) -> Iterator[Database]:
        """Another connection to the same warehouse, for another thread."""
        with self._connection.cursor() as connection:
            connection.execute("USE warehouse; SET search_path = 'main,internal'")
            yield Database(connection, self.path, self.settings)

    def add_view(self, name: str, data: pa.Table | pa.RecordBatchReader) -> None:
        """Lets SQL read Arrow data under a name."""
        self._connection.register(name, data)

    @contextmanager
    def view_of(self, name: str, data: pa.Table | pa.RecordBatchReader) -> Iterator[None]:
        """The same, for the length of a block."""
        self.add_view(name, data)
        yield
        # Not in a `finally`: after a failure the transaction is aborted and refuses this too.
        self._connection.unregister(name)

    def insert(self, table: str, data: pa.Table | pa.RecordBatchReader) -> None:
        """Appends by column name."""
        with self.view_of("arrow_rows", data):
            self.execute(f"INSERT INTO {table} BY NAME SELECT * FROM arrow_rows")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.execute("BEGIN")
        try:
            yield
        except BaseException:
            # A fatal error, such as a full disk, has already ended the transaction.
            with _ignoring_duckdb_errors():
                self._connection.execute("ROLLBACK")
            raise
        self.execute("COMMIT")

    def add_function(self, name: str, function: Callable[..., Any], takes: Sequence[str], gives: str) -> None:
        """Registers an Arrow UDF."""
        # DuckDB counts the function's parameters, so one that takes *arrays must declare how many.
        function.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
            [inspect.Parameter(f"array_{number}", inspect.Parameter.POSITIONAL_ONLY) for number in range(len(takes))]
        )
        self._connection.create_function(
            name,
            function,
            [duckdb.sqltype(kind) for kind in takes],
            duckdb.sqltype(gives),
            type=duckdb.func.PythonUDFType.ARROW,
            null_handling=duckdb.func.FunctionNullHandling.SPECIAL,
        )

    def has_table(self, name: str) -> bool:
        try:
            self._connection.table(name)
        except duckdb.CatalogException:
            return False
        return True

    def lock_down(self) -> None:
        """From here on SQL can touch no other file and change no option."""
        self.execute("SET enable_external_access = false; SET lock_configuration = true")


@contextmanager
def open_database(path: Path, settings: Settings, *, write: bool = False) -> Iterator[Database]:
    """Opens a warehouse; to write, makes it first if need be. A new one is removed if nothing got into it."""
    is_new = not path.exists()
    if is_new and not write:
        raise EtlError(f"There is no warehouse at {path}. Make one with `etl run NOTES`, or pass --db PATH.")
    with ExitStack() as stack:
        # DuckDB makes the log and spill files itself, so only the umask can keep them private.
        stack.callback(os.umask, os.umask(0o077))
        if is_new:
            _create(path, settings)
        with _connected(path, settings, write=write) as database:
            _check_format(database)
            database.execute("SET search_path = 'main,internal'")
            try:
                yield database
            except EtlError:
                with _ignoring_duckdb_errors():
                    if is_new and not database.value("SELECT count(*) FROM loads"):
                        stack.callback(path.unlink)
                raise


@contextmanager
def scratch_database(settings: Settings) -> Iterator[Database]:
    """An empty warehouse in memory."""
    with _connected(Path(":memory:"), settings, write=True) as database:
        database.execute(SCHEMA.read_text(encoding="utf-8") + "; SET search_path = 'main,internal'")
        yield database


@contextmanager
def rewritten_database(path: Path, settings: Settings) -> Iterator[Database]:
    """An empty warehouse that takes this one's place when the block ends. SQL sees the old as `warehouse`.

    DuckDB leaves deleted rows in the file's bytes, so this is the only way to be rid of them.
    """
    if not path.exists():
        raise EtlError(f"There is no warehouse at {path}. Pass its path with --db.")
    path = path.resolve()
    # Named like a spill folder, so that the next writer clears away what a kill leaves.
    draft = path.with_name(f"{path.name}.tmp0") / path.name
    with ExitStack() as old_file:
        database = old_file.enter_context(open_database(path, settings, write=True))
        try:
            # The old log must be gone before the swap, and nothing may be written after it.
            database.execute("CHECKPOINT; PRAGMA disable_checkpoint_on_shutdown")
            _create(draft, settings)
            database.execute(f"ATTACH {literal(draft)} AS fresh (TYPE duckdb, {_WRITE_OPTIONS})")
            database.execute("USE fresh; SET search_path = 'main,internal'")
            with database.transaction():
                yield database
            database.execute("CHECKPOINT fresh; USE warehouse; DETACH fresh")
            if os.name == "nt":
                old_file.close()  # Windows replaces no file that is open, here or elsewhere
            shutil.copymode(path, draft)
            draft.replace(path)
        finally:
            shutil.rmtree(draft.parent, ignore_errors=True)


def _create(path: Path, settings: Settings) -> None:
    """Under another name first, so that a kill never leaves half a warehouse."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.new{os.getpid()}")
    try:
        with _connected(draft, settings, write=True) as database:
            with database.transaction():
                database.execute(SCHEMA.read_text(encoding="utf-8"))
                database.execute(f"INSERT INTO internal.format VALUES ({FORMAT_VERSION})")
            database.execute("CHECKPOINT")
        if not path.exists():
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _connected(path: Path, settings: Settings, *, write: bool) -> Iterator[Database]:
    # One spill folder per process: several readers may have the warehouse open.
    spill = path.with_name(f"{path.name}.tmp{os.getpid()}")
    config: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "python_enable_replacements": False,
        "checkpoint_threshold": "256MB",  # a build commits often, and each checkpoint has a fixed cost
        "threads": thread_count(settings),
        "memory_limit": f"{settings['memory_gb'] * _DUCKDB_SHARE_OF_MEMORY}GB",
        "temp_directory": str(spill),
    }
    options = _WRITE_OPTIONS if write else "READ_ONLY"
    with duckdb.connect(config=config) as connection:
        try:
            connection.execute(f"ATTACH {literal(path)} AS warehouse (TYPE duckdb, {options}); USE warehouse")
        except duckdb.Error as error:
            raise _cannot_open(path, str(error)) from None
        connection.execute("SET enable_progress_bar = false")
        if write:
            _remove_old_spills(path)
        yield Database(connection, path, settings)


def _remove_old_spills(path: Path) -> None:
    """A killed process leaves its spill files, which hold patient text. The write lock shows none is alive."""
    for sibling in path.parent.iterdir():
        if re.fullmatch(re.escape(path.name) + r"\.tmp\d+", sibling.name):
            shutil.rmtree(sibling, ignore_errors=True)


def _check_format(database: Database) -> None:
    if not database.has_table("internal.format"):
        raise EtlError(f"{database.path} is not a clinical-etl warehouse. Pass another path with --db.")
    version = database.value("SELECT version FROM internal.format")
    if version > FORMAT_VERSION:
        raise EtlError(
            f"{database.path} was written by a newer release (format {version}; this one reads "
            f"{FORMAT_VERSION}). Upgrade clinical-etl to open it."
        )


def _cannot_open(path: Path, message: str) -> EtlError:
    if re.search(r"\block\b|file handle conflict|being used by another", message):
        return EtlError(
            f"{path} is in use by another process or connection. Close it there (a notebook, a SQL client, "
            "another etl command) and try again."
        )
    if "not a valid DuckDB" in message:
        return EtlError(f"{path} is not a clinical-etl warehouse. Pass another path with --db.")
    return EtlError(f"Cannot open {path}: {message.splitlines()[0]}. Check the path and its permissions.")


@contextmanager
def _ignoring_duckdb_errors() -> Iterator[None]:
    try:
        yield
    except (duckdb.Error, QueryError):
        return


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    """Rewrites DuckDB's errors: those raised while it runs quote the value at fault, which may be a note."""
    try:
        yield
    except (
        duckdb.ParserException,
        duckdb.BinderException,
        duckdb.CatalogException,
        duckdb.PermissionException,
    ) as error:
        raise QueryError(str(error)) from None
    except duckdb.OutOfMemoryException:
        raise QueryError("Out of memory or spill space. Raise memory_gb, or free some disk.") from None
    except duckdb.InterruptException:
        raise KeyboardInterrupt from None
    except duckdb.Error as error:
        if re.search(r"No space left|File too large|[Qq]uota exceeded|not enough space", str(error)):
            raise QueryError(
                f"The disk that holds {path} is full. Free some space and run the command again; "
                "what was in the warehouse is intact."
            ) from None
        if "read-only mode" in str(error):
            raise QueryError("Queries are read-only. Use `etl load` and `etl build` to change tables.") from None
        kind = type(error).__name__.removesuffix("Exception")
        raise QueryError(
            f"The query failed on a value ({kind} error). The details may quote a note and are withheld. "
            "Check its casts and function arguments; try_cast gives NULL instead of failing."
        ) from None
