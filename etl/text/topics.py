"""Topic vectors, by which a word that is nobody's clue still speaks for the sense that it is closest to."""

import base64
from functools import cache
from typing import NamedTuple

import numpy as np

from etl.kernel import kernel
from etl.paths import MODELS
from etl.text.phrases import MISSING, get, table_of
from etl.text.words import word_hash

WORD_TOPICS = MODELS / "abbreviations" / "topics.tsv"


class Topics(NamedTuple):
    table: np.ndarray  # hash of a stem -> row of `vectors`
    vectors: np.ndarray


@cache
def _shipped() -> tuple[np.ndarray, np.ndarray]:
    cells = WORD_TOPICS.read_text(encoding="utf-8").split()[2:]
    hashes = np.array(list(map(word_hash, cells[::2])), np.uint64)
    vectors = np.frombuffer(b"".join(map(base64.b64decode, cells[1::2])), np.int8).reshape(len(hashes), -1)
    return hashes, vectors.astype(np.float32)


def word_topics() -> Topics:
    hashes, vectors = _shipped()
    return Topics(table_of(hashes, np.arange(len(hashes))), vectors)


def with_forms(topics: Topics, forms: np.ndarray, vectors: np.ndarray) -> Topics:
    """Gives abbreviations the unit vectors of their senses, so that INR beside PT says what its long form would."""
    hashes = np.concatenate([forms, _shipped()[0]])
    length = np.median(np.linalg.norm(topics.vectors[::16], axis=1))
    return Topics(table_of(hashes, np.arange(len(hashes))), np.concatenate([vectors * length, topics.vectors]))


def topics_of(topics: Topics, n_groups: int, groups: np.ndarray, words: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The direction of the weighted words of each group; zero for a group with no known word."""
    sums = np.zeros((n_groups, topics.vectors.shape[1]), np.float32)
    _add_all(topics, groups, words, weights, sums)
    return unit(sums)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)


@kernel
def add_topic(topics: Topics, word: np.uint64, weight: float, total: np.ndarray) -> None:
    row = get(topics.table, word)
    if row != MISSING:
        share = np.float32(weight)
        for axis in range(len(total)):
            total[axis] += share * topics.vectors[row, axis]


@kernel
def _add_all(topics: Topics, groups: np.ndarray, words: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> None:
    for at in range(len(groups)):
        add_topic(topics, words[at], weights[at], sums[groups[at]])
