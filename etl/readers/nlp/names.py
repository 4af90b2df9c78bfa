"""Our names for the tools' semantic types, kinds of mention and sections."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache

from etl.model_files import items, model_rows
from etl.readers.header import folded
from etl.text.patterns import expand_pattern

_TUI = re.compile(r"T\d{3}")


def type_ids(types: Iterable[str]) -> tuple[str, ...]:
    """TUIs, given TUIs or MetaMap's abbreviations. Other kinds of type id are left out."""
    tuis = _tuis()
    return tuple(dict.fromkeys(tuis.get(name, name) for name in types if name in tuis or _TUI.fullmatch(name)))


@lru_cache(maxsize=1024)
def category_of(kind: str) -> str | None:
    return _categories().get(folded(kind))


@lru_cache(maxsize=1024)
def section_of(header: str) -> str | None:
    return _sections().get(folded(header))


@cache
def _tuis() -> dict[str, str]:
    return {row["abbreviation"]: row["tui"] for row in model_rows("nlp/semantic_types.tsv")}


@cache
def _categories() -> dict[str, str]:
    return {folded(kind): row["category"] for row in model_rows("nlp/kinds.tsv") for kind in items(row["kinds"])}


@cache
def _sections() -> dict[str, str]:
    rows = [row for row in model_rows("text/headers.tsv") if row["section"] != "-"]
    by_header = {folded(header): row["section"] for row in rows for header in expand_pattern(row["header"])}
    return by_header | {folded(row["section"]): row["section"] for row in rows}
