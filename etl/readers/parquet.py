"""Parquet files."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from etl.errors import EtlError
from etl.readers.header import Wanted

_BATCH_ROWS = 2048


def parquet_header(path: Path) -> list[str]:
    with _opened(path) as file:
        return list(file.schema_arrow.names)


def read_parquet(path: Path, wanted: Wanted) -> Iterator[pa.RecordBatch]:
    with _opened(path) as file:
        header = file.schema_arrow.names
        names = {column: header[index] for column, index in wanted.positions(path, header).items()}
        next_row = 1
        for batch in file.iter_batches(_BATCH_ROWS, columns=sorted(set(names.values())), use_threads=False):
            cells = {column: as_text(path, name, batch[name]) for column, name in names.items()}
            yield wanted.batch(cells, pa.array(next_row + np.arange(len(batch))))
            next_row += len(batch)


def as_text(path: Path, name: str, values: pa.Array) -> pa.Array:
    if pa.types.is_floating(values.type):
        # pandas stores whole-number ids as floats when some are missing.
        values = pc.if_else(pc.is_nan(values), None, values)
        with suppress(pa.ArrowInvalid):
            values = values.cast(pa.int64())
    try:
        text = values.cast(pa.string())
        text.validate(full=True)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        raise EtlError(
            f"{path}: the column {name} holds neither UTF-8 text, numbers nor dates. Export it as text."
        ) from None
    is_empty = pc.equal(text, "")
    return pc.if_else(is_empty, None, text) if is_empty.true_count else text


@contextmanager
def _opened(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        with path.open("rb") as stream:
            yield pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
    except (pa.ArrowException, OSError, UnicodeError):
        raise EtlError(f"{path} cannot be read as Parquet. Check --format, or export it again.") from None
