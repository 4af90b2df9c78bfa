"""Compiles the sense inventory into the arrays that the abbreviation kernels read."""

import json
import math
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from etl.kernel import kernel
from etl.model_files import english_counts, items
from etl.paths import MODELS
from etl.text.phrases import Tokenized, extend, pair_key, phrase_table, table_of
from etl.text.spelling import form_key, stem
from etl.text.tokens import EDGE
from etl.text.words import UPPER, WordDescriber, shape_of, word_hash

ORDINARY_WORD = "-"
MOST_SENSES = 32  # per form; the rarest beyond it are left out

FORM = np.dtype([("first_sense", "i4"), ("n_senses", "i4"), ("allows_spaces", "?")], align=True)
SENSE = np.dtype(
    [
        ("prior", "f4"),  # log of its weight
        (
            "wordiness",
            "f4",
        ),  # for the ordinary word: how much its use in English adds where case says nothing
        ("first_token", "i4"),  # of its long form, in `Inventory.long_forms`
        ("shape", "u2"),  # the casing that it is usually written in
        ("is_word", "?"),
    ],
    align=True,
)
CLUE = np.dtype([("key", "u8"), ("sense", "i4"), ("weight", "f4")])

# Where a clue stands, by its first character, and the log-odds that a written clue adds there.
NEARBY, BEFORE, AFTER, IN_SECTION = range(4)
_PLACES = {"<": BEFORE, ">": AFTER, "@": IN_SECTION}
_CLUE_WEIGHTS = {NEARBY: 1.6, BEFORE: 4.0, AFTER: 4.0, IN_SECTION: 1.0}

_LEARNED_CLUES = MODELS / "abbreviations" / "clues.json"


class Inventory(NamedTuple):
    form_table: np.ndarray  # phrase -> row of `forms`
    forms: np.ndarray
    senses: np.ndarray
    clue_table: np.ndarray  # clue_key -> its first row of `clues`
    clues: np.ndarray


@kernel
def clue_key(form: int, place: int, word: np.uint64) -> np.uint64:
    return extend(pair_key(form, place), word)


def compile_inventory(
    rows: pa.Table, section_names: list[str], describer: WordDescriber
) -> tuple[Inventory, np.ndarray, Tokenized]:
    """Takes sense_key, abbreviation, sense, weight and clues, commonest first.

    Also gives each compiled sense's sense_key, and its long form.
    """
    by_form: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for row in rows.to_pylist():
        by_form[form_key(row["abbreviation"])].append(row)
    learned = json.loads(_LEARNED_CLUES.read_text(encoding="utf-8")) if _LEARNED_CLUES.exists() else {}

    forms: list[tuple[Any, ...]] = []
    senses: list[tuple[Any, ...]] = []
    compiled: list[dict[str, Any]] = []
    clues = _ClueList(section_names)
    for key, listed in by_form.items():
        choices = listed[: MOST_SENSES - 1] + _unlisted_word(key, listed)
        for number, row in enumerate(choices):
            is_word = row["sense"] == ORDINARY_WORD
            wordiness = _wordiness(key) if is_word else 0
            senses.append((math.log(row["weight"]), wordiness, 0, shape_of(row["abbreviation"]), is_word))
            compiled.append(row)
            if len(choices) > 1:
                clues.add(len(forms), number, items(row["clues"] or ""), learned.get(key, {}).get(row["sense"], {}))
        forms.append((len(senses) - len(choices), len(choices), " " in key or "&" in key))

    long_forms = Tokenized.of([row["sense"] for row in compiled], describer)
    sense_array = np.array(senses, SENSE)
    sense_array["first_token"] = np.flatnonzero(long_forms.tokens["word"] == EDGE)[:-1] + 1
    form_table = phrase_table("key", range(len(forms)), Tokenized.of(list(by_form), describer))
    inventory = Inventory(form_table, np.array(forms, FORM), sense_array, *clues.compiled())
    return inventory, np.array([row.get("sense_key", -1) for row in compiled], np.int32), long_forms


def _unlisted_word(key: str, listed: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The ordinary word or letter as one more sense, where the inventory does not weigh it itself."""
    if any(row["sense"] == ORDINARY_WORD for row in listed):
        return []
    if len(key) == 1:
        return [{"abbreviation": key.upper(), "sense": ORDINARY_WORD, "weight": 100, "clues": ""}]
    is_only_in_capitals = all(shape_of(row["abbreviation"]) == UPPER for row in listed)
    # The word list holds many short abbreviations, at low counts.
    least_count = 100_000 if not is_only_in_capitals else 2_000 if len(key) <= 3 else 1
    if english_counts().get(key, 0) < least_count:
        return []
    return [{"abbreviation": key, "sense": ORDINARY_WORD, "weight": 100, "clues": ""}]


def _wordiness(key: str) -> float:
    if len(key) == 1 and key not in "ai":
        return 0.0
    return float(np.clip(math.log(english_counts().get(key, 1) / 20_000), 0 if len(key) > 3 else -1, 5))


class _ClueList:
    def __init__(self, section_names: list[str]) -> None:
        self._sections = {name: number for number, name in enumerate(section_names)}
        self._parsed: dict[str, tuple[int, int]] = {}
        self._rows: list[tuple[int, int, int, int, float]] = []

    def add(self, form: int, sense: int, written: list[str], learned: dict[str, float]) -> None:
        for clue in written:
            place, word = self._parse(clue)
            self._rows.append((form, place, word, sense, _CLUE_WEIGHTS[place]))
        self._rows += [(form, *self._parse(clue), sense, weight) for clue, weight in learned.items()]

    def _parse(self, clue: str) -> tuple[int, int]:
        if clue not in self._parsed:
            place = _PLACES.get(clue[0], NEARBY) if len(clue) > 1 else NEARBY
            word = clue if place == NEARBY else clue[1:]
            self._parsed[clue] = (
                place,
                self._sections.get(word, -1) % 2**64 if place == IN_SECTION else word_hash(stem(word)),
            )
        return self._parsed[clue]

    def compiled(self) -> tuple[np.ndarray, np.ndarray]:
        fields = [("form", "i8"), ("place", "i8"), ("word", "u8"), ("sense", "i4"), ("weight", "f4")]
        rows = np.array(self._rows, np.dtype(fields))
        clues = np.zeros(len(rows) + 1, CLUE)  # the spare row ends the last run of equal keys
        _key_clues(rows, clues)
        clues[:-1] = clues[np.argsort(clues["key"][:-1], kind="stable")]
        return table_of(clues["key"][:-1], np.arange(len(rows))), clues


@kernel
def _key_clues(rows: np.ndarray, clues: np.ndarray) -> None:
    for at in range(len(rows)):
        row, clue = rows[at], clues[at]
        clue.key, clue.sense, clue.weight = clue_key(row.form, row.place, row.word), row.sense, row.weight
