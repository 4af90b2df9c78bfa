"""Compiles the sense inventory into the arrays that the abbreviation kernels read."""

import math
import re
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from etl.model_files import english_counts, items
from etl.text.clues import NEARBY, Clues, clue_tables, learned_clues, parse_clues
from etl.text.phrases import Tokenized, phrase_table
from etl.text.spelling import form_key, stem
from etl.text.tokens import EDGE, Text, tokenize
from etl.text.topics import Topics, context_topics, topics_of, unit, word_topics
from etl.text.words import LOWER, TITLE, WordDescriber, shape_of, word_hash

ORDINARY_WORD = "-"
MOST_SENSES = 32  # per form; the rarest beyond it are left out

FORM = np.dtype(
    [
        ("first_sense", "i4"),
        ("n_senses", "i4"),
        ("allows_spaces", "?"),
        ("needs_capitals", "?"),  # is, in, or: so surely words that weighing each one would only cost time
    ],
    align=True,
)
SENSE = np.dtype(
    [
        ("prior", "f4"),  # log of its weight
        ("wordiness", "f4"),  # for the ordinary word: what its use in English adds where case says nothing
        ("first_token", "i4"),  # of its long form
        ("shape", "u2"),  # the casing that it is usually written in
        ("is_word", "?"),
    ],
    align=True,
)

_EVERY_SO_OFTEN = re.compile(r"^q(?=\d)")
_SURELY_A_WORD = 6.5  # log-odds
_CLEAR_LEAD = 0.8  # share of a form's weight at which one sense stands for it as a topic


class Inventory(NamedTuple):
    form_table: np.ndarray  # phrase -> row of `forms`
    forms: np.ndarray
    senses: np.ndarray
    clue_table: np.ndarray  # clue_key -> its first row of `clues`
    clues: np.ndarray
    topics: Topics
    sense_topics: np.ndarray  # a unit vector per sense


class _Sense(NamedTuple):
    sense_key: int
    abbreviation: str
    sense: str
    weight: float
    clues: str | None


def compile_inventory(
    rows: pa.Table, section_names: list[str], describer: WordDescriber
) -> tuple[Inventory, np.ndarray, Tokenized]:
    """Takes sense_key, abbreviation, sense, weight and clues, commonest first.

    Also gives each compiled sense's sense_key, and its long form.
    """
    by_form: dict[str, list[_Sense]] = defaultdict(list)
    for row in map(_Sense, *(rows[name].to_pylist() for name in _Sense._fields)):
        by_form[form_key(row.abbreviation)].append(row)
    keys = list(by_form)
    choices = [listed[: MOST_SENSES - 1] + _unlisted_word(key, listed) for key, listed in by_form.items()]
    compiled = [row for listed in choices for row in listed]

    forms = np.zeros(len(keys), FORM)
    forms["n_senses"] = list(map(len, choices))
    forms["first_sense"] = np.cumsum(forms["n_senses"]) - forms["n_senses"]
    forms["allows_spaces"] = [" " in key or "&" in key for key in keys]
    form_of = np.repeat(np.arange(len(keys)), forms["n_senses"])

    long_forms = Tokenized.of([row.sense for row in compiled], describer)
    senses = np.zeros(len(compiled), SENSE)
    senses["prior"] = np.log([row.weight for row in compiled])
    senses["first_token"] = np.flatnonzero(long_forms.tokens["word"] == EDGE)[:-1] + 1
    senses["shape"] = [shape_of(row.abbreviation) for row in compiled]
    senses["is_word"] = [row.sense == ORDINARY_WORD for row in compiled]
    senses["wordiness"][senses["is_word"]] = [_wordiness(keys[form]) for form in form_of[senses["is_word"]]]

    as_word = np.where(senses["is_word"], senses["prior"] + senses["wordiness"], -np.inf)
    as_other = np.where(senses["is_word"], -np.inf, senses["prior"])
    word_leads = np.maximum.reduceat(as_word, forms["first_sense"]) - np.maximum.reduceat(
        as_other, forms["first_sense"]
    )
    forms["needs_capitals"] = word_leads > _SURELY_A_WORD

    contested = np.flatnonzero(forms["n_senses"][form_of] > 1)
    rivals = [compiled[number] for number in contested]
    # Learned clues only ever speak for a long form, so they would turn letters and small words into abbreviations.
    is_letter = np.array(list(map(len, keys))) == 1
    is_everyday = (is_letter | (np.maximum.reduceat(senses["wordiness"], forms["first_sense"]) > 1))[form_of[contested]]
    learned = [
        {} if skips else learned_clues().get(row.sense, {}) for row, skips in zip(rivals, is_everyday, strict=True)
    ]
    clues = parse_clues([items(row.clues or "") for row in rivals], learned, section_names)
    clues = clues._replace(sense=contested[clues.sense])
    rank_of = np.arange(len(compiled)) - forms["first_sense"][form_of]

    sense_topics = _sense_topics(long_forms, clues, len(compiled))
    leads = [
        listed[0].weight >= _CLEAR_LEAD * sum(row.weight for row in listed) and listed[0].sense != ORDINARY_WORD
        for listed in choices
    ]
    clear = np.flatnonzero(leads)
    stems = np.array([word_hash(stem(keys[form])) for form in clear], np.uint64)
    topics = context_topics(
        stems, sense_topics[forms["first_sense"][clear]], np.unique(clues.word[clues.place == NEARBY])
    )

    inventory = Inventory(_form_table(keys), forms, senses, *clue_tables(clues, form_of, rank_of), topics, sense_topics)
    return inventory, np.array([row.sense_key for row in compiled], np.int32), long_forms


def _form_table(keys: list[str]) -> np.ndarray:
    # The period of q.4h makes the tokenizer part the q from the number.
    parted = {number: _EVERY_SO_OFTEN.sub("q ", key) for number, key in enumerate(keys) if key[:1] == "q"}
    text = Text.of(pa.array([*keys, *parted.values()], pa.string()))
    tokens, words = tokenize(text)
    hashes = np.array(list(map(word_hash, words.spelled())), [("key", "u8")])
    return phrase_table("key", [*range(len(keys)), *parted], Tokenized(text, tokens, hashes))


def _sense_topics(long_forms: Tokenized, clues: Clues, n_senses: int) -> np.ndarray:
    """Halfway between the words of the long form and its clues."""
    topics, words = word_topics(), long_forms.tokens["word"][:-1]
    own = topics_of(
        topics, n_senses, np.cumsum(words == EDGE) - 1, long_forms.words["plain"][words], np.ones(len(words))
    )
    return unit(own + topics_of(topics, n_senses, clues.sense, clues.word, clues.weight * (clues.place == NEARBY)))


def _unlisted_word(key: str, listed: list[_Sense]) -> list[_Sense]:
    """The ordinary word or letter as one more sense, where the inventory does not weigh it itself."""
    count = english_counts().get(key, 0)
    if (not count and len(key) > 1) or any(row.sense == ORDINARY_WORD for row in listed):
        return []
    if len(key) == 1:
        return [_Sense(-1, key.upper(), ORDINARY_WORD, 100, None)]
    needs_capitals = all(shape_of(row.abbreviation) not in (LOWER, TITLE) for row in listed)
    # The word list holds many short abbreviations, at low counts.
    least_count = 100_000 if not needs_capitals else 2_000 if len(key) <= 3 else 1
    return [_Sense(-1, key, ORDINARY_WORD, 100, None)] if count >= least_count else []


def _wordiness(key: str) -> float:
    if len(key) == 1 and key not in "ai":
        return 0.0
    return min(max(math.log(english_counts().get(key, 1) / 20_000), 0 if len(key) > 3 else -1), 5)
