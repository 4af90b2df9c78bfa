from dataclasses import dataclass, field
from pathlib import Path

from etl.errors import EtlError


@dataclass
class BadRows:
    """Where readers report a row they cannot use. It stops the load, unless the user asked to skip them."""

    skip: bool = False
    found: list[tuple[str, int | None, str]] = field(default_factory=list)

    def report(self, path: Path, row: int | None, problem: str) -> None:
        """`row` counts from 1 and is None for a whole file. `problem` must not quote the row."""
        if not self.skip:
            place = f"{path}, row {row}" if row else str(path)
            raise EtlError(f"{place}: {problem}. Correct it, or pass --skip-bad-rows to load the rest.")
        self.found.append((str(path), row, problem))
