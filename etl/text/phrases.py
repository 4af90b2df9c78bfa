"""Hash tables of phrases, and longest match over tokens. Terms, cues, headers and abbreviations all use them.

A phrase's key is a running 64-bit hash of its words. Every prefix has an entry too, so a match stops at the
first word that leads nowhere.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from etl.kernel import inlined, kernel
from etl.text.hashing import MISSING, PROVISIONAL, empty_table, extend, get, put, table_of
from etl.text.tokens import EDGE, Text, tokenize
from etl.text.words import WordDescriber

_PREFIX = PROVISIONAL


class Tokenized(NamedTuple):
    text: Text
    tokens: np.ndarray
    words: np.ndarray

    @classmethod
    def of(cls, strings: pa.Array | pa.ChunkedArray | Sequence[str], describer: WordDescriber) -> "Tokenized":
        text = Text.of(pa.array(strings, pa.string()) if isinstance(strings, Sequence) else strings)
        tokens, words = tokenize(text)
        return cls(text, tokens, describer.describe(words))


def phrase_table(field: str, values: Sequence[int] | np.ndarray, *wordings: Tokenized) -> np.ndarray:
    """Each wording holds one phrase per value, matched by that hash of WORD. The first of equal phrases wins."""
    table = empty_table(sum(len(phrases.tokens) - len(values) for phrases in wordings))
    for phrases in wordings:
        _put_phrases(table, phrases.words[field], phrases.tokens, np.array(values, np.int64))
    # Phrases share their starts, so most of that room is unused and would only crowd the processor's cache.
    entries = table[table["key"] != 0]
    return table_of(entries["key"], entries["value"])


@inlined
def longest(table: np.ndarray, hashes: np.ndarray, tokens: np.ndarray, first: int) -> tuple[int, int]:
    """The value and last token of the longest phrase that starts here and stays in the sentence."""
    value, last = MISSING, first
    key = np.uint64(0)
    at = first
    while at == first or not tokens[at].opens_sentence:
        word = hashes[tokens[at].word]
        if word != 0:
            key = extend(key, word)
            found = get(table, key)
            if found == MISSING:
                break
            if found != _PREFIX:
                value, last = found, at
        elif at == first:
            break
        at += 1
    return value, last


def starters(table: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    """Which distinct words can start a phrase. It spares most tokens a look-up."""
    can_start = np.empty(len(hashes), np.bool_)
    _mark_starters(table, hashes, can_start)
    return can_start


@kernel
def _mark_starters(table: np.ndarray, hashes: np.ndarray, can_start: np.ndarray) -> None:
    for word in range(len(hashes)):
        can_start[word] = hashes[word] != 0 and get(table, extend(np.uint64(0), hashes[word])) != MISSING


@kernel
def _put_phrases(table: np.ndarray, hashes: np.ndarray, tokens: np.ndarray, values: np.ndarray) -> None:
    row = 0
    key = np.uint64(0)
    for at in range(1, len(tokens)):
        word = tokens[at].word
        if word == EDGE:
            if key != 0:
                put(table, key, values[row])
            row += 1
            key = np.uint64(0)
        elif hashes[word] != 0:
            key = extend(key, hashes[word])
            put(table, key, _PREFIX)
