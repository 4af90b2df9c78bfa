"""Hash tables of phrases, and longest match over tokens. Terms, cues, headers and abbreviations all use them.

A phrase's key is a running 64-bit hash of its words. Every prefix has an entry too, so a match stops at the
first word that leads nowhere.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from etl.kernel import kernel
from etl.text.tokens import EDGE, Text, tokenize
from etl.text.words import WordDescriber

ENTRY = np.dtype([("key", "u8"), ("value", "i8")])
MISSING = -1
PREFIX = -2


class Tokenized(NamedTuple):
    text: Text
    tokens: np.ndarray
    words: np.ndarray

    @classmethod
    def of(cls, strings: pa.Array | pa.ChunkedArray | Sequence[str], describer: WordDescriber) -> "Tokenized":
        text = Text.of(pa.array(strings, pa.string()) if isinstance(strings, Sequence) else strings)
        tokens, words = tokenize(text)
        return cls(text, tokens, describer.describe(words))


def empty_table(n_entries: int) -> np.ndarray:
    """At most half full, and far less while that is cheap: most look-ups are misses."""
    room = 8 * n_entries if n_entries < 10_000 else 2 * n_entries
    return np.zeros(1 << max(room, 2).bit_length(), ENTRY)


def table_of(keys: np.ndarray, values: np.ndarray) -> np.ndarray:
    table = empty_table(len(keys))
    _put_all(table, np.ascontiguousarray(keys, np.uint64), np.ascontiguousarray(values, np.int64))
    return table


def phrase_table(field: str, values: Sequence[int] | np.ndarray, *wordings: Tokenized) -> np.ndarray:
    """Each wording holds one phrase per value, matched by that hash of WORD. The first of equal phrases wins."""
    table = empty_table(sum(len(phrases.tokens) - len(values) for phrases in wordings))
    for phrases in wordings:
        _put_phrases(table, phrases.words[field], phrases.tokens, np.array(values, np.int64))
    return table


@kernel
def extend(key: np.uint64, word: np.uint64) -> np.uint64:
    mixed = (np.uint64(key) ^ np.uint64(word)) * np.uint64(0x9E3779B97F4A7C15)
    return (mixed ^ (mixed >> np.uint64(29))) | np.uint64(1)  # never 0, which marks a free slot


@kernel
def pair_key(first: int, second: int) -> np.uint64:
    return extend(extend(np.uint64(0), np.uint64(first)), np.uint64(second))


@kernel
def _slot(table: np.ndarray, key: np.uint64) -> int:
    mask = len(table) - 1
    slot = np.int64(key >> np.uint64(32)) & mask
    while table[slot].key != 0 and table[slot].key != key:
        slot = (slot + 1) & mask
    return int(slot)


@kernel
def get(table: np.ndarray, key: np.uint64) -> int:
    entry = table[_slot(table, key)]
    return MISSING if entry.key == 0 else entry.value


@kernel
def put(table: np.ndarray, key: np.uint64, value: int) -> None:
    """Keeps an earlier value."""
    entry = table[_slot(table, key)]
    if entry.key == 0 or entry.value == PREFIX:
        entry.key, entry.value = key, value


@kernel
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
            if found != PREFIX:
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
def _put_all(table: np.ndarray, keys: np.ndarray, values: np.ndarray) -> None:
    for row in range(len(keys)):
        put(table, keys[row], values[row])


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
            put(table, key, PREFIX)
