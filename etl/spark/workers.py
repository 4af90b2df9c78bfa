"""What runs in the executors' Python processes: thin wrappers of the functions that DuckDB runs too."""

import re
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
from pyspark import Broadcast

from etl import functions
from etl.build import fingerprints
from etl.build.models import READ_TABLES
from etl.build.reading import in_small_batches
from etl.errors import EtlError
from etl.text.site import Knowledge, Site

# How the driver finds a message of ours in the trace that Spark wraps around it.
SAFE_MESSAGE = re.compile(r"ExecutorError: <<(.*?)>>")
# The column that says which of the read tables a row belongs to.
WHICH_TABLE = "read_table"

_sites: dict[str, Site] = {}  # a process outlives its task, so it compiles the vocabulary once


class ExecutorError(Exception):
    """Quotes no note."""


@dataclass(frozen=True)
class SharedSite:
    """Travels with each task; the knowledge itself is sent once per executor."""

    knowledge: "Broadcast[Knowledge]"
    fingerprint: str
    product: str

    def get(self) -> Site:
        if self.fingerprint not in _sites:
            if fingerprints.of_product() != self.product:
                raise EtlError("An executor has another release of clinical-etl. Install the same one everywhere.")
            _sites.clear()
            _sites[self.fingerprint] = Site(self.knowledge.value)
        return _sites[self.fingerprint]


@contextmanager
def quoting_nothing() -> Iterator[None]:
    """Spark writes a task's error to its logs, so the error's own words must not leave this process."""
    try:
        yield
    except EtlError as error:
        raise ExecutorError(f"<<{error}>>") from None
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        raise ExecutorError(
            f"<<An executor failed ({type(error).__name__} at {Path(place.filename).name}:{place.lineno}). "
            "The details may quote a note and are withheld.>>"
        ) from None


def read_notes(site: SharedSite, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """A task has one output, so the read tables share one, each leaving the others' columns empty."""
    with quoting_nothing():
        for batch in in_small_batches(batches):
            reading = site.get().reader.read(batch["note_key"], batch["text"])
            for name, table in zip(READ_TABLES, reading, strict=True):
                columns = {field.name: pa.nulls(len(table), field.type) for field in schema}
                columns |= dict(zip(table.column_names, table.columns, strict=True))
                columns[WHICH_TABLE] = pa.repeat(name, len(table))
                yield from pa.table(columns).cast(schema).to_batches()


def sql_function(
    name: str, site: SharedSite | None, takes: list[pa.DataType], gives: pa.DataType
) -> Callable[..., pa.Array]:
    def call(*arrays: pa.Array) -> pa.Array:
        with quoting_nothing():
            # DuckDB casts the arguments to the declared types; Spark passes them as they come.
            arguments = [array.cast(kind) for array, kind in zip(arrays, takes, strict=True)]
            return pa.array(functions.call(name, site and site.get(), *arguments)).cast(gives)

    return call
