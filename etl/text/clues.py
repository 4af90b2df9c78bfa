"""Clues: the words that speak for one sense of an abbreviation, and where they must stand to count.

`word` is anywhere nearby, `<word` just before, `>word` just after, `+word` before with no space between, and
`@section` is the section. `#` is any number and `##` one of two digits. A final `!` makes a clue decisive, and
a final `~` makes it a hint.
"""

import json
from collections.abc import Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from etl.kernel import inlined, kernel
from etl.paths import MODELS
from etl.text.hashing import extend, pair_key, table_of
from etl.text.spelling import stem
from etl.text.words import word_hash

LEARNED_CLUES = MODELS / "abbreviations" / "clues.json"

CLUE = np.dtype([("key", "u8"), ("sense", "i4"), ("weight", "f4")])

NEARBY, BEFORE, AFTER, ATTACHED, IN_SECTION, IN_BRITISH_NOTE = range(6)
_PLACES = {"<": BEFORE, ">": AFTER, "+": ATTACHED, "@": IN_SECTION}
_WEIGHTS = np.array([1.6, 4.0, 4.0, 4.0, 1.0, 2.5])  # the log-odds that a written clue adds, by place
_FACTORS = {"!": 3.0, "~": 0.4}
_LEARNED_SHARE = 0.2  # neighbouring words are far from independent, so their log-odds would count double


class Clues(NamedTuple):
    """One entry per clue of each sense."""

    sense: np.ndarray  # position in the senses given
    place: np.ndarray
    word: np.ndarray  # hash, or the section's number
    weight: np.ndarray


@inlined
def clue_key(form: int, place: int, word: np.uint64) -> np.uint64:
    return extend(pair_key(form, place), word)


@cache
def learned_clues() -> dict[str, dict[str, float]]:
    """Log-odds by long form and clue."""
    return json.loads(LEARNED_CLUES.read_bytes())


def parse_clues(
    written: Sequence[Sequence[str]], learned: Sequence[dict[str, float]], section_names: list[str]
) -> Clues:
    """Takes the written and the learned clues of each sense."""
    lists = [*written, *learned]
    names = pa.array(list(chain.from_iterable(lists)), pa.string()).dictionary_encode()
    sections = {name: number for number, name in enumerate(section_names)}
    distinct = [_parse(name, sections) for name in names.dictionary.to_pylist()]
    parsed = np.array(distinct, [("place", "i8"), ("word", "u8"), ("factor", "f4")])[names.indices.to_numpy()]
    weights = _WEIGHTS[parsed["place"]] * parsed["factor"]
    log_odds = np.array(list(chain.from_iterable(map(dict.values, learned))))
    weights[len(weights) - len(log_odds) :] = _LEARNED_SHARE * log_odds
    senses = np.repeat(np.tile(np.arange(len(written)), 2), list(map(len, lists)))
    return Clues(senses, parsed["place"].copy(), parsed["word"].copy(), weights)


def clue_tables(clues: Clues, form_of: np.ndarray, rank_of: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A hash table from clue_key to a run of CLUE rows, and those rows. Takes each sense's form and rank in it."""
    keys = np.empty(len(clues.sense), np.uint64)
    _fill_keys(form_of[clues.sense], clues.place, clues.word, keys)
    order = np.argsort(keys, kind="stable")
    rows = np.zeros(len(keys) + 1, CLUE)  # the spare row ends the last run
    for field, values in (("key", keys), ("sense", rank_of[clues.sense]), ("weight", clues.weight)):
        rows[field][:-1] = values[order]
    return table_of(keys[order], np.arange(len(keys))), rows


def _parse(clue: str, sections: dict[str, int]) -> tuple[int, int, float]:
    factor = _FACTORS.get(clue[-1], 1.0)
    clue = clue.rstrip("!~")
    place = _PLACES.get(clue[0], NEARBY) if len(clue) > 1 else NEARBY
    word = clue if place == NEARBY else clue[1:]
    if clue == "@british":
        return IN_BRITISH_NOTE, 0, factor
    return place, sections.get(word, len(sections)) if place == IN_SECTION else word_hash(stem(word)), factor


@kernel
def _fill_keys(forms: np.ndarray, places: np.ndarray, words: np.ndarray, keys: np.ndarray) -> None:
    for row in range(len(keys)):
        keys[row] = clue_key(forms[row], places[row], words[row])
