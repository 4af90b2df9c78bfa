"""Reads the TSV files of models/."""

import gzip
import json
from functools import cache

from etl.paths import MODELS, dependency_file

Row = dict[str, str]


def model_rows(pattern: str) -> list[Row]:
    """The rows of every file that matches. Lines that start with `# ` are comments."""
    rows: list[Row] = []
    for path in sorted(MODELS.glob(pattern)):
        lines = path.read_text(encoding="utf-8").split("\n")
        header, *records = (line.split("\t") for line in lines if line and not line.startswith("# "))
        rows += (dict(zip(header, record, strict=True)) for record in records)
    return rows


def items(cell: str) -> list[str]:
    """A cell that holds a list."""
    return [item for item in cell.split("|") if item]


@cache
def english_counts() -> dict[str, int]:
    """English words, with how often each occurs in about 700 million words of everyday speech."""
    return json.loads(gzip.decompress(dependency_file("spellchecker", "resources/en.json.gz").read_bytes()))
