"""JSON Lines, and a JSON file that is one array of objects."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from etl.errors import EtlError
from etl.readers.bad_rows import BadRows
from etl.readers.header import Wanted
from etl.readers.streams import MAX_ROW_MB, open_utf8, read_lines, read_start

_OBJECTS_SEARCHED = 1000
_BATCH_CHARACTERS = 1 << 22

# Numbers stay as they are spelled, since they may be ids.
_decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None).decode


def read_objects(path: Path, encoding: str, bad_rows: BadRows) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with its line, or its place in the array."""
    start = read_start(path, encoding, 4096).lstrip()
    is_one_document = start.startswith("[") or start.splitlines()[:1] == ["{"]
    values = _read_document(path, encoding) if is_one_document else _read_lines(path, encoding, bad_rows)
    for number, value in values:
        if isinstance(value, dict):
            yield number, value
        else:
            bad_rows.report(path, number, "the row is not a JSON object")


def json_header(path: Path, encoding: str) -> list[str]:
    """The keys of the first objects."""
    objects = islice(read_objects(path, encoding, BadRows(skip=True)), _OBJECTS_SEARCHED)
    return list(dict.fromkeys(key for _, record in objects for key in record))


def read_json_lines(path: Path, encoding: str, wanted: Wanted, bad_rows: BadRows) -> Iterator[pa.RecordBatch]:
    wanted.positions(path, json_header(path, encoding))
    return batches_of(path, _wanted_cells(path, encoding, wanted, bad_rows), wanted.schema, bad_rows)


def batches_of(
    path: Path, rows: Iterable[tuple[int, dict[str, str]]], schema: pa.Schema, bad_rows: BadRows
) -> Iterator[pa.RecordBatch]:
    """Gathers numbered rows of text into batches of a few megabytes."""
    gathered, size = [], 0
    for number, cells in rows:
        try:
            encoded = {column: cell.encode() for column, cell in cells.items() if cell}
        except UnicodeEncodeError:
            bad_rows.report(path, number, "the row holds half of a Unicode character (a lone surrogate)")
            continue
        gathered.append({**encoded, "row_number": number})
        size += 200 + sum(map(len, encoded.values()))
        if size > _BATCH_CHARACTERS:
            yield pa.RecordBatch.from_pylist(gathered, schema)
            gathered, size = [], 0
    yield pa.RecordBatch.from_pylist(gathered, schema)


def _wanted_cells(path: Path, encoding: str, wanted: Wanted, bad_rows: BadRows) -> Iterator[tuple[int, dict[str, str]]]:
    keys: list[str] = []
    key_of: dict[str, str] = {}
    for number, record in read_objects(path, encoding, bad_rows):
        # Objects need not share their keys: writers leave out the empty ones.
        if list(record) != keys:
            keys = list(record)
            key_of = {column: keys[indexes[0]] for column, indexes in wanted.matches(keys).items()}
        values = {column: record[key] for column, key in key_of.items() if record[key] is not None}
        nested = [column for column, value in values.items() if isinstance(value, list | dict)]
        if nested:
            bad_rows.report(path, number, f"its {nested[0]} is a list or an object, not a single value")
        elif record:
            yield number, {name: v if isinstance(v, str) else json.dumps(v) for name, v in values.items()}


def _read_lines(path: Path, encoding: str, bad_rows: BadRows) -> Iterator[tuple[int, Any]]:
    for number, line in read_lines(path, encoding):
        try:
            yield number, _decode(line)
        except (ValueError, RecursionError):
            bad_rows.report(path, number, "the row is not valid JSON")


def _read_document(path: Path, encoding: str) -> Iterator[tuple[int, Any]]:
    with open_utf8(path, encoding) as stream:
        data = stream.read(MAX_ROW_MB << 20)
        if stream.read(1):
            raise EtlError(
                f"{path} is one JSON value of more than the limit of {MAX_ROW_MB} MB. "
                "Save it as JSON Lines, one object on each line."
            )
        text = data.decode("utf-8-sig")
    try:
        document = _decode(text)
    except (ValueError, RecursionError) as error:
        raise EtlError(
            f"{path}, line {getattr(error, 'lineno', 1)}: this is not valid JSON. "
            "Correct it, or save it as JSON Lines, one object on each line."
        ) from None
    return enumerate(document if isinstance(document, list) else [document], start=1)
