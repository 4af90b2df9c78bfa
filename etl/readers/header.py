"""Finds a table's header row, and which of its cells is which of our columns."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import pyarrow as pa

from etl.errors import EtlError

# A header is looked for this far down.
ROWS_SEARCHED = 50


def folded(name: str) -> str:
    """A header without what differs between its spellings: `Note ID` and `note_id` are both `noteid`."""
    return re.sub(r"[\W_]+", "", name.casefold())


def _without_labels(row: Sequence[str]) -> list[str]:
    """In a title such as `Date:, 2024-01-05`, the label names no column."""
    cells = [cell.strip() for cell in row]
    return [cell for cell, after in pairwise([*cells, ""]) if cell[-1:] != ":" or after[-1:] in (":", "")]


@dataclass(frozen=True)
class Wanted:
    """The columns that a loader asks of a table."""

    columns: Mapping[str, Sequence[str]]
    required: Sequence[str] = ()
    chosen: Mapping[str, str] = field(default_factory=dict)

    @property
    def schema(self) -> pa.Schema:
        return pa.schema([*((column, pa.string()) for column in self.columns), ("row_number", pa.int64())])

    def matches(self, header: Sequence[str]) -> dict[str, list[int]]:
        """For each column that the header has, the positions of its best spelling."""
        names = [folded(name) for name in header]
        own_names = {folded(column) for column in self.columns}
        found = {}
        for column, spellings in self.columns.items():
            choice = self.chosen.get(column)
            if choice and choice in header:
                found[column] = [index for index, name in enumerate(header) if name == choice]
                continue
            usual = [folded(column), *(name for name in map(folded, spellings) if name not in own_names)]
            for spelling in usual if choice is None else [folded(choice)]:
                if spelling and spelling in names:
                    found[column] = [index for index, name in enumerate(names) if name == spelling]
                    break
        return found

    def positions(self, path: Path | str, header: Sequence[str]) -> dict[str, int]:
        """Where each column is. Refuses a header that lacks a needed one or has one twice."""
        if not any(header):
            raise EtlError(f"{path} is empty, or no row of it can be read. Check the export.")
        found = self.matches(header)
        for column in self.columns:
            if column not in found and (choice := self.chosen.get(column)):
                raise EtlError(f"{path} has no column named {choice!r}. {self.describe(header)}")
            if column not in found and column in self.required:
                raise EtlError(
                    f"{path} has no {column} column. {self.describe(header)} "
                    f"Name one of them {' or '.join(dict.fromkeys([column, *self.columns[column][:3]]))}."
                )
            if len(found.get(column, ())) > 1:
                raise EtlError(f"{path} has more than one column for {column}. Rename or delete the others.")
        return {column: indexes[0] for column, indexes in found.items()}

    def describe(self, header: Sequence[str]) -> str:
        """Lists the header's names, unless the row may be data: a file may lack a header."""
        names = [name.strip() for name in header if name.strip()]
        are_short = all(re.fullmatch(r"[^\W\d][\w()#/-]{0,40}( [\w()#/-]{1,20}){0,2}", name) for name in names)
        are_single_words = len(names) > 1 and not any(re.search(r" |\d{3}", name) for name in names)
        if are_short and (are_single_words or self.matches(header)):
            return f"Its columns are: {', '.join(names)}."
        return "Its first row is not shown, as it may be data: a table needs a header row."

    def find_header(self, rows: Iterable[Sequence[str]]) -> tuple[tuple[int, int], int]:
        """How well the best header among the first rows fits (columns known, cells filled), and its index."""
        best, best_index, widest, n_cells_above = (0, 0), 0, 0, 0
        for index, row in enumerate(rows):
            n_filled = sum(1 for cell in row if cell.strip())
            n_known = len(self.matches([cell[:200] for cell in _without_labels(row)]))
            # A title is narrower than the header. One known word in a later row is just a value.
            is_candidate = n_filled > widest or n_known > 1
            # Among rows that name nothing, a wider one is likelier a note with commas than the header.
            is_better = (n_known, n_filled) > best and (n_known > 0 or widest < 2)
            is_under_title = n_known == n_filled == n_cells_above == 1  # of a table with one column
            if (is_candidate and is_better) or is_under_title:
                best, best_index = (n_known, n_filled), index
            widest, n_cells_above = max(widest, n_filled), n_cells_above + n_filled
        return best, best_index

    def batch(self, cells: Mapping[str, pa.Array], row_numbers: pa.Array) -> pa.RecordBatch:
        absent = pa.nulls(len(row_numbers), pa.string())
        arrays = [*(cells.get(column, absent) for column in self.columns), row_numbers]
        return pa.record_batch(arrays, schema=self.schema)

    def batch_of_rows(self, rows: Sequence[tuple[int, Sequence[str]]], positions: Mapping[str, int]) -> pa.RecordBatch:
        cells = {
            column: pa.array([row[index] or None for _, row in rows], pa.string())
            for column, index in positions.items()
        }
        return self.batch(cells, pa.array([number for number, _ in rows], pa.int64()))
