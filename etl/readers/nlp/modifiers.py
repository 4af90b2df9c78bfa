"""Turns each tool's modifier values into our flags, and keeps count of the values that no table lists."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from etl.errors import EtlError
from etl.model_files import Row, items, model_rows
from etl.readers.bad_rows import BadRows
from etl.readers.header import folded
from etl.readers.table import read_rows


class Flags(NamedTuple):
    """None where the tool does not say."""

    is_negated: bool | None = None
    is_uncertain: bool | None = None
    is_hypothetical: bool | None = None
    is_historical: bool | None = None
    is_family: bool | None = None
    cue: str | None = None


Pairs = tuple[tuple[str, str], ...]

NOTHING_SAID = Flags()
FLAG_NAMES = Flags._fields[:-1]

_TOOLS = ("medlee", "ctakes", "metamap", "medcat", "omop", "table")
_ANY = "*"
_HIDDEN = "(not shown)"
_ANSWERS = {"": None} | dict.fromkeys(("yes", "y", "true", "1"), True) | dict.fromkeys(("no", "n", "false", "0"), False)
_MOST_REMEMBERED = 100_000

# A tool picks its values from a list. A table's cell can hold anything, so less of it is safe to show.
_LABEL = re.compile(r"[A-Za-z][A-Za-z_/-]{0,19}( [A-Za-z_/-]{1,15}){0,2}|-?\d")
_WORD = re.compile(r"[a-z_]{1,20}|-?\d")


class Modifiers:
    def __init__(self, site_table: Path | None = None) -> None:
        self.unknown: Counter[str] = Counter()
        self._meanings: dict[tuple[str, str, str], list[bool | None]] = {}
        self._remembered: dict[tuple[str, Pairs], tuple[Flags, list[str]]] = {}
        for row in [*model_rows("nlp/modifiers.tsv"), *(_site_rows(site_table) if site_table else ())]:
            meaning = [_ANSWERS[row[flag].lower()] for flag in FLAG_NAMES]
            for tool in items(row["tool"].lower()) or _TOOLS:
                for modifier in items(row["modifier"]):
                    for value in items(row["value"]):
                        self._meanings[tool, folded(modifier), _plain(value)] = meaning
        self._known = {(tool, modifier) for tool, modifier, _ in self._meanings}

    def knows(self, tool: str, modifier: str) -> bool:
        return (tool, folded(modifier)) in self._known

    def flags(self, tool: str, pairs: Pairs) -> Flags:
        """For a mention's (modifier, value) pairs. Where they disagree on a flag, true wins."""
        found = self._remembered.get((tool, pairs))
        if found is None:
            found = self._combine(tool, pairs)
            if len(self._remembered) < _MOST_REMEMBERED:
                self._remembered[tool, pairs] = found
        if found[1]:
            self.unknown.update(found[1])
        return found[0]

    def count_unknown_category(self, kind: str) -> None:
        self.unknown[f"category={kind if _WORD.fullmatch(kind) else _HIDDEN}"] += 1

    def _combine(self, tool: str, pairs: Pairs) -> tuple[Flags, list[str]]:
        said: dict[str, bool] = {}
        cues, unknown = [], []
        for modifier, value in pairs:
            key = tool, folded(modifier)
            meaning = self._meanings.get((*key, _plain(value))) or self._meanings.get((*key, _ANY))
            if meaning is None:
                unknown.append(self._safe_label(tool, modifier, value))
                continue
            for flag, answer in zip(FLAG_NAMES, meaning, strict=True):
                if answer is not None:
                    said[flag] = answer or said.get(flag, False)
            if any(meaning):
                cues.append(f"{modifier}={value}")
        return Flags(**said, cue=", ".join(cues) or None), unknown

    def _safe_label(self, tool: str, modifier: str, value: str) -> str:
        if tool in ("omop", "table"):
            is_known = self.knows(tool, modifier)
            shows_modifier = is_known or _WORD.fullmatch(modifier)
            # A trait is a bare word in a field of free text.
            shows_value = is_known and modifier != "trait" and _WORD.fullmatch(value)
        else:
            shows_modifier, shows_value = _LABEL.fullmatch(modifier), _LABEL.fullmatch(value)
        return f"{modifier if shows_modifier else _HIDDEN}={value if shows_value else _HIDDEN}"


def _plain(value: str) -> str:
    return " ".join(value.casefold().replace("_", " ").split())


def _site_rows(path: Path) -> Iterator[Row]:
    columns = {"tool": ["source"], "modifier": ["task", "name"], "value": []}
    columns |= {flag: [flag.removeprefix("is_")] for flag in FLAG_NAMES}
    for number, row in read_rows(path, columns, ("modifier", "value"), bad_rows=BadRows()):
        if not set(items(row["tool"].lower())) <= set(_TOOLS):
            raise EtlError(f"{path}, row {number}: the tool is unknown. Leave it empty or use: {', '.join(_TOOLS)}.")
        if not (row["modifier"] and row["value"]):
            raise EtlError(f"{path}, row {number}: the modifier or value is empty. Fill it in; * is any value.")
        if any(row[flag].lower() not in _ANSWERS for flag in FLAG_NAMES):
            raise EtlError(f"{path}, row {number}: a flag cannot be read. Write yes or no, or leave it empty.")
        yield row
