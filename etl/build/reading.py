"""Runs the extractor over the notes that it has not read yet, on every core.

While the extractor's knowledge is unchanged, new rows go straight into the published read tables: the views
over them hide any note that `note_index` does not list yet. Otherwise every note is read into staged tables.
Either way each round is committed, so an interrupted build goes on where it stopped.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from etl.build.models import READ_TABLES
from etl.build.staging import Stage
from etl.database import Database
from etl.progress import Progress, log
from etl.settings import FLAGS, thread_count
from etl.text.reader import NoteReader, Reading

_PLACE = "note_key BIGINT, start_char INTEGER, end_char INTEGER"
_FLAGS = ", ".join(f"is_{flag} BOOLEAN" for flag in FLAGS)
READ_COLUMNS = dict(
    zip(
        READ_TABLES,
        (
            f"{_PLACE}, section VARCHAR",
            f"{_PLACE}, text VARCHAR, concept_key INTEGER, section VARCHAR, {_FLAGS}, cue VARCHAR",
            f"{_PLACE}, text VARCHAR, sense_key INTEGER, definition VARCHAR, confidence FLOAT, is_detected BOOLEAN",
        ),
        strict=True,
    )
)

# One row: the knowledge that the read tables were made with, the first note_key that they do not cover, and
# how many notes they hold.
_PROGRESS = "read_progress"
TABLES = (*READ_TABLES, _PROGRESS)

_NOTES_PER_FETCH = 2048
_BYTES_PER_BATCH = 2 << 20  # its tokens stay in the processor's cache
_NOTES_PER_ROUND = 1 << 15

# The first note_key that is still to be read, and the rows for each of READ_TABLES.
Round = tuple[int, Sequence[pa.Table | pa.RecordBatchReader]]


def read_new_notes(
    database: Database, stage: Stage, fingerprint: str, knowledge: str, read: Callable[[range, int], Iterable[Round]]
) -> None:
    """`knowledge` is the fingerprint of all that decides how a note is read. `read` takes keys and a count of notes."""

    def is_current(table: str) -> bool:
        return database.has_table(table) and database.value(f"SELECT knowledge FROM {table}") == knowledge

    appends = is_current(stage.real_name(_PROGRESS))
    target = stage.real_name if appends else stage.staging_name
    if not appends and not is_current(target(_PROGRESS)):
        with database.transaction():
            for name, columns in READ_COLUMNS.items():
                database.execute(f"CREATE OR REPLACE TABLE {target(name)} ({columns})")
            database.execute(
                f"CREATE OR REPLACE TABLE {target(_PROGRESS)} AS "
                "SELECT ? AS knowledge, 0::BIGINT AS next_key, 0::BIGINT AS n_notes",
                [knowledge],
            )
            for name in TABLES:
                stage.record(name, fingerprint, is_staged=True)

    first_key = database.value(f"SELECT next_key FROM {target(_PROGRESS)}")
    n_notes, first_key, last_key = database.rows(
        f"SELECT count(*), min(note_key), max(note_key) FROM notes WHERE note_key >= {first_key}"
    )[0]
    if n_notes:
        log.info("Reading %s notes", f"{n_notes:,}")
        for end, tables in read(range(first_key, last_key + 1), n_notes):
            with database.transaction():
                for name, rows in zip(READ_TABLES, tables, strict=True):
                    database.insert(target(name), rows)
                database.execute(
                    f"UPDATE {target(_PROGRESS)} SET next_key = {end}, "
                    f"n_notes = n_notes + (SELECT count(*) FROM ({notes_between(first_key, end)}))"
                )
            first_key = end
    if not appends:
        for name in TABLES:
            stage.use_staged(name, fingerprint)


def read_in_rounds(database: Database, reader: NoteReader, keys: range, n_notes: int) -> Iterator[Round]:
    progress = Progress("Reading notes", n_notes)
    for start in keys[::_NOTES_PER_ROUND]:
        end = min(start + _NOTES_PER_ROUND, keys.stop)
        batches = database.batches(notes_between(start, end), _NOTES_PER_FETCH)
        if readings := list(_read(reader, batches, thread_count(database.settings), progress)):
            yield end, [pa.concat_tables(parts) for parts in zip(*readings, strict=True)]


def notes_between(start: int, end: int) -> str:
    return f"SELECT note_key, text FROM notes WHERE note_key >= {start} AND note_key < {end}"


def forget_gone_notes(database: Database, stage: Stage, fingerprint: str) -> None:
    """Deletes what was read from notes that have since been replaced. Part of publishing."""
    are_some_gone = database.value(f"SELECT n_notes > (SELECT count(*) FROM notes) FROM {_PROGRESS}")
    database.execute(f"UPDATE {_PROGRESS} SET n_notes = (SELECT count(*) FROM notes)")
    for name in READ_TABLES:
        if are_some_gone:
            database.execute(f"DELETE FROM {name} WHERE note_key NOT IN (SELECT note_key FROM notes)")
        stage.record(name, fingerprint, is_staged=False)


def in_small_batches(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Cuts batches of notes to the size that the extractor is quickest on."""
    for batch in batches:
        sizes = np.cumsum(pc.binary_length(batch["text"]).fill_null(0).to_numpy()) // _BYTES_PER_BATCH
        starts = np.flatnonzero(np.diff(sizes, prepend=-1))
        for start, end in zip(starts, [*starts[1:], len(batch)], strict=False):
            yield batch.slice(start, end - start)


def _read(
    reader: NoteReader, batches: Iterable[pa.RecordBatch], n_threads: int, progress: Progress
) -> Iterator[Reading]:
    """In order, with only a few batches in flight."""
    pending: deque[Future[Reading]] = deque()
    with ThreadPoolExecutor(n_threads) as pool:
        for batch in in_small_batches(batches):
            pending.append(pool.submit(reader.read, batch["note_key"], batch["text"]))
            progress.advance(len(batch))
            if len(pending) > 2 * n_threads + 2:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
