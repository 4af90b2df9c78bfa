import csv
import io
import json
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

from etl.errors import EtlError
from etl.readers.bad_rows import BadRows
from etl.readers.notes import recognise_notes
from etl.readers.table import read_table

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
cells = st.text('ab é😀,;\t|"\r\n\\\0\ufeff\u2028', max_size=12)
block_sizes = st.sampled_from([1, 7, 64, 1 << 20])


def read(content, block_size=1 << 20, name="table.csv"):
    path, bad_rows = Path(name), BadRows(skip=True)
    path.write_bytes(content.encode())
    with patch("etl.readers.delimited.BLOCK_BYTES", block_size):
        batches = list(read_table(path, {"id": [], "text": []}, ["text"], bad_rows=bad_rows))
    rows = [[row["id"] or "", row["text"] or ""] for batch in batches for row in batch.to_pylist()]
    return rows, bad_rows.found


@seeded
@given(
    st.lists(st.tuples(cells, cells).map(list), max_size=8),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    block_sizes,
)
def test_what_a_csv_writer_wrote_is_read_back(rows, delimiter, quoting, block_size):
    written = io.StringIO()
    csv.writer(written, delimiter=delimiter, quoting=quoting).writerows([["id", "text"], *rows])
    assert read(written.getvalue(), block_size) == ([row for row in rows if "".join(row).strip()], [])


@seeded
@given(st.text('a,""\n\r', max_size=24), block_sizes)
def test_any_csv_is_read_as_a_strict_parser_reads_it_or_reported(body, block_size):
    rows, bad_rows = read("id,text\n" + body, block_size)
    try:
        expected = [row for row in csv.reader(io.StringIO(body, newline=""), strict=True) if "".join(row).strip()]
    except csv.Error:
        assert bad_rows
        return
    assert rows == [row[:2] for row in expected if len(row) >= 2 and not "".join(row[2:]).strip()]
    assert len(rows) + len(bad_rows) == len(expected)


@seeded
@given(st.lists(st.tuples(cells, cells).map(list), min_size=1, max_size=8), st.booleans())
def test_json_lines_are_read_back(rows, is_ascii):
    lines = [json.dumps({"id": note_id, "text": text}, ensure_ascii=is_ascii) for note_id, text in rows]
    assert read("\n".join(lines), name="table.jsonl") == (rows, [])


@seeded
@given(
    st.sampled_from([b"", b"id,text\n", b'{"text": ', b'{"resourceType": "Bundle", "entry": ', b"PAR1", b"sep=;\n"]),
    st.binary(max_size=30) | st.text('[]{}",:1a\n', max_size=12).map(str.encode),
    st.sampled_from(["notes.csv", "notes.json", "notes.txt", "notes.csv.gz"]),
)
def test_any_bytes_give_notes_or_a_message(start, rest, name):
    Path(name).write_bytes(start + rest)
    with suppress(EtlError):
        list(recognise_notes(Path(name), None, "utf-8", {}).batches(BadRows()))
