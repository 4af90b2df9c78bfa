"""Results as data that can also print itself."""

import csv
import io
import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

# A spreadsheet runs a cell that starts like this as a formula. An apostrophe before it keeps it text.
FORMULA_START = r"^(\s*[=+\-@]|[\t\r])"

_WIDEST_CELL = 100
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]+")


@dataclass
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    title: str = ""

    def __iter__(self) -> Iterator[dict[str, Any]]:
        """Each row as a dict."""
        names: list[str] = []
        for column in self.columns:
            names.append(f"{column}_{len(names)}" if column in names else column)
        return (dict(zip(names, row, strict=True)) for row in self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __str__(self) -> str:
        columns = []
        for number, name in enumerate(self.columns):
            values = [row[number] for row in self.rows]
            cells = [name, *(_cell(value, is_plain=name.endswith(("_id", "year"))) for value in values)]
            width = max(map(len, cells))
            is_numeric = any(type(value) in (int, float, Decimal) for value in values)
            cells = [cell.rjust(width) if is_numeric else cell.ljust(width) for cell in cells]
            columns.append([cells[0], "-" * width, *cells[1:]])
        lines = ["  ".join(line).rstrip() for line in zip(*columns, strict=True)]
        return "\n".join([self.title, *lines] if self.title else lines)

    def to_csv(self, *, raw: bool = False) -> str:
        """`raw` leaves out the guard against spreadsheet formulas."""
        output = io.StringIO()
        guard = re.compile(FORMULA_START)
        csv.writer(output, lineterminator="\n").writerows(
            ["'" + cell if isinstance(cell, str) and not raw and guard.match(cell) else cell for cell in row]
            for row in (self.columns, *self.rows)
        )
        return output.getvalue()

    def to_json(self) -> str:
        return json.dumps([_for_json(row) for row in self], default=str)


@dataclass
class Page:
    """Paragraphs and tables, in order."""

    parts: list[str | Table] = field(default_factory=list)

    def add(self, *parts: str | Table) -> None:
        self.parts += parts

    def table(self, title: str) -> Table:
        """The first table whose title starts like this."""
        return next(part for part in self.parts if isinstance(part, Table) and part.title.startswith(title))

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.parts))


def one_line(text: str) -> str:
    """Note text must not break a line or steer the terminal."""
    return _CONTROL_CHARACTERS.sub(" ", text)


def _cell(value: Any, *, is_plain: bool) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int) and not is_plain:
        return f"{value:,}" if abs(value) >= 10_000 else str(value)
    if isinstance(value, float):
        return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"
    text = one_line(str(value))
    return text if len(text) <= _WIDEST_CELL else text[: _WIDEST_CELL - 3] + "..."


def _for_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _for_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_for_json, value))
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None  # JSON has no NaN
    return value
