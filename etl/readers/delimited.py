"""CSV and its kin.

Arrow's parser is fast but forgiving: after an unclosed quote it joins two rows without a word. So it
gets only blocks whose quotes are in order. Any other block goes to Python's strict parser, row by row.
"""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from etl.readers.bad_rows import BadRows
from etl.readers.header import ROWS_SEARCHED, Wanted, folded
from etl.readers.streams import MAX_ROW_MB, open_utf8, read_start, row_too_long

BLOCK_BYTES = 1 << 22

csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_ROW_MB << 20))


@dataclass(frozen=True)
class Layout:
    delimiter: str
    header: list[str]
    header_row: int
    header_end: int  # in bytes of UTF-8, after any byte order mark

    @property
    def is_quoted(self) -> bool:
        """OMOP's vocabulary files from Athena are not, and their names can begin with a quote."""
        return not (self.delimiter == "\t" and {"conceptname", "vocabularyid"} <= set(map(folded, self.header)))


def find_layout(path: Path, encoding: str, wanted: Wanted) -> Layout:
    """Takes the delimiter and the row that give the most of the wanted columns."""
    lines = io.StringIO(read_start(path, encoding), newline="").readlines()
    declared = re.match(r'"?sep=([ -~\t])"?\W*$', lines[0], re.IGNORECASE) if lines else None
    n_skipped = 1 if declared else 0
    layouts = []
    for delimiter in declared[1] if declared else ",\t;|":
        reader = csv.reader(lines[n_skipped:], delimiter=delimiter)
        rows = [(row, n_skipped + reader.line_num) for row in islice(reader, ROWS_SEARCHED)] or [([], 0)]
        fit, index = wanted.find_header(row for row, _ in rows)
        header, n_lines = rows[index]
        layout = Layout(delimiter, header, n_skipped + index + 1, len("".join(lines[:n_lines]).encode()))
        # With no known name to go by, the first row that splits at all is the header.
        layouts.append((fit if fit[0] else (0, fit[1] > 1, -index, fit[1]), layout))
    return max(layouts, key=lambda pair: pair[0])[1]


def read_delimited(path: Path, encoding: str, wanted: Wanted, bad_rows: BadRows) -> Iterator[pa.RecordBatch]:
    layout = find_layout(path, encoding, wanted)
    parser = _Parser(path, layout, wanted, bad_rows)
    with open_utf8(path, encoding) as stream:
        rest = stream.read(layout.header_end + 3).removeprefix(codecs.BOM_UTF8)[layout.header_end :]
        while (block := stream.read(max(BLOCK_BYTES, len(rest)))) or rest:
            data = rest + block
            batch, n_bytes = parser.parse(data, is_last=not block)
            rest = data[n_bytes:]
            yield batch
            if len(rest) > MAX_ROW_MB << 20:
                raise row_too_long(path, parser.next_row)


class _Parser:
    """Turns blocks that start at a row's start into batches. Rows are numbered as in a spreadsheet."""

    def __init__(self, path: Path, layout: Layout, wanted: Wanted, bad_rows: BadRows) -> None:
        self._path = path
        self._wanted = wanted
        self._bad_rows = bad_rows
        self._delimiter = layout.delimiter
        self._is_quoted = layout.is_quoted
        self._positions = wanted.positions(path, layout.header)
        self._header = layout.header
        self._width = len(layout.header)
        self._n_named = max((index + 1 for index, name in enumerate(layout.header) if name.strip()), default=0)
        self.next_row = layout.header_row + 1

    def parse(self, data: bytes, is_last: bool) -> tuple[pa.RecordBatch, int]:
        """The whole rows of the block, and the bytes that they take."""
        end = len(data) if is_last else _after_last_line(data, len(data) - 1)
        rows_end = self._end_of_well_quoted_rows(data, end) if self._is_quoted else end
        # Arrow would take U+FEFF at the start of any block for a byte order mark.
        if rows_end and (rows_end == end or not is_last) and not data.startswith(codecs.BOM_UTF8):
            try:
                return self._parse_with_arrow(memoryview(data)[:rows_end]), rows_end
            except pa.ArrowInvalid:
                pass  # a ragged row, a repeated header or a wrong encoding, which the strict parser tells apart
        return self._parse_strictly(data[:end], is_last)

    def _end_of_well_quoted_rows(self, data: bytes, end: int) -> int:
        """0 unless every quote opens a cell, closes one or is doubled."""
        codes = np.frombuffer(data, np.uint8, count=end)
        quotes = np.flatnonzero(codes == ord('"'))
        # At the block's edge the neighbour is the quote itself, which passes.
        outer_neighbours = codes.take(np.concatenate([quotes[::2] - 1, quotes[1::2] + 1]), mode="clip")
        if not np.isin(outer_neighbours, list(f'"\r\n{self._delimiter}'.encode())).all():
            return 0
        while (n_quotes := int(np.searchsorted(quotes, end))) % 2:
            end = _after_last_line(data, int(quotes[n_quotes - 1]))
        return end

    def _parse_with_arrow(self, data: memoryview) -> pa.RecordBatch:
        names = [str(index) for index in range(self._width)]
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
            pyarrow.csv.ParseOptions(
                delimiter=self._delimiter,
                quote_char='"' if self._is_quoted else False,
                newlines_in_values=True,
                ignore_empty_lines=False,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True
            ),
        )
        columns = [column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table]
        if pc.equal(columns[-1], self._header[-1]).true_count:
            raise pa.ArrowInvalid("The header may be repeated")
        cells = {column: columns[index] for column, index in self._positions.items()}
        batch = self._wanted.batch(cells, pa.array(self.next_row + np.arange(len(table))))
        self.next_row += len(table)
        return _without_blank_rows(batch, columns)

    def _parse_strictly(self, data: bytes, is_last: bool) -> tuple[pa.RecordBatch, int]:
        lines = io.StringIO(data.decode(), newline="").readlines()
        rows, start = [], 0
        while start < len(lines):
            reader = csv.reader(
                (lines[index] for index in range(start, len(lines))),
                delimiter=self._delimiter,
                quoting=csv.QUOTE_MINIMAL if self._is_quoted else csv.QUOTE_NONE,
                strict=True,
            )
            try:
                cells, n_lines = next(reader), reader.line_num
            except csv.Error:
                if start + reader.line_num == len(lines) and not is_last:
                    break  # the row may go on in the next block
                cells, n_lines = self._recover(lines, start)
            if any(cell.strip() for cell in cells) and not _repeats(cells, self._header):
                if len(cells) >= self._n_named and not "".join(cells[self._width :]).strip():
                    rows.append((self.next_row, cells))
                else:
                    problem = f"the row has {len(cells)} cells where the header has {self._n_named}"
                    self._bad_rows.report(self._path, self.next_row, problem)
            start += n_lines
            self.next_row += 1
        n_bytes = len(data) - len("".join(lines[start:]).encode())
        return self._wanted.batch_of_rows(rows, self._positions), n_bytes

    def _recover(self, lines: list[str], start: int) -> tuple[list[str], int]:
        """The cells, if any, and the number of lines of a row whose quotes are out of order."""
        cells = lines[start].rstrip("\r\n").split(self._delimiter)
        # Many programs write tab-separated files without quoting, so there a quote can be plain text.
        if self._delimiter == "\t" and len(cells) == self._width:
            return cells, 1
        # The lines up to the next quoted cell are rows only if all look so. Otherwise they are the rest
        # of this row's text, of which a line with the right number of commas must not become a note.
        opens_cell = re.compile(f'(^|{re.escape(self._delimiter)})"[^\\r\\n]')
        end = next((i for i in range(start + 1, len(lines)) if opens_cell.search(lines[i])), len(lines))
        are_rows = all(
            line.count(self._delimiter) == self._width - 1 and not line.rstrip().endswith('"')
            for line in lines[start + 1 : end]
            if line.strip()
        )
        n_lines = 1 if are_rows else end - start
        extent = f" (taken to be {n_lines:,} lines long)" if n_lines > 1 else ""
        problem = f"the row{extent} has a quote that is never closed, or one inside a cell that is not doubled"
        self._bad_rows.report(self._path, self.next_row, problem)
        return [], n_lines


def _repeats(cells: list[str], header: list[str]) -> bool:
    """Joined exports have the header again, perhaps after another byte order mark."""
    return [cells[0].removeprefix("\ufeff").strip('"'), *cells[1:]] == header


def _without_blank_rows(batch: pa.RecordBatch, columns: list[pa.Array]) -> pa.RecordBatch:
    """Leaves out the rows that are blank in every column of the file, wanted or not."""
    blanks = []
    for column in columns:
        blanks.append(pc.utf8_is_space(column).fill_null(True))
        if not blanks[-1].true_count:
            return batch
    return batch.filter(pc.invert(reduce(pc.and_, blanks)))


def _after_last_line(data: bytes, before: int) -> int:
    line_feed = data.rfind(b"\n", 0, before)
    carriage_return = data.rfind(b"\r", line_feed + 1, before)
    if carriage_return < 0:
        return line_feed + 1
    return carriage_return + (2 if data[carriage_return + 1] == ord("\n") else 1)
