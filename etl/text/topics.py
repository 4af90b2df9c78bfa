"""Topic vectors, by which a word that is nobody's clue still speaks for the sense that it is closest to."""

import base64
from functools import cache
from typing import NamedTuple

import numpy as np

from etl.kernel import inlined, kernel
from etl.paths import MODELS
from etl.text.hashing import MISSING, get_all, table_of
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
    return hashes, vectors.copy()  # writable like the others, so that kernels compile once


def word_topics() -> Topics:
    hashes, vectors = _shipped()
    return Topics(table_of(hashes, np.arange(len(hashes))), vectors)


def context_topics(forms: np.ndarray, directions: np.ndarray, clue_words: np.ndarray) -> Topics:
    """Every word that can bear on a sense. A clue with no topic of its own gets a zero vector.

    Abbreviations take the directions of their senses, so that INR beside PT says what its long form would.
    """
    hashes, vectors = _shipped()
    length = np.median(np.linalg.norm(vectors[::16], axis=1))
    vectors = np.concatenate(
        [(directions * length).clip(-127, 127).astype(np.int8), vectors, np.zeros_like(vectors[:1])]
    )
    hashes = np.concatenate([forms, hashes, clue_words])
    return Topics(table_of(hashes, np.arange(len(hashes)).clip(max=len(vectors) - 1)), vectors)


def topic_rows(topics: Topics, words: np.ndarray) -> np.ndarray:
    """Each word's row of `vectors`, or MISSING."""
    return get_all(topics.table, words)


def topics_of(topics: Topics, n_groups: int, groups: np.ndarray, words: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The direction of the weighted words of each group; zero for a group with no known word."""
    sums = np.zeros((n_groups, topics.vectors.shape[1]), np.float32)
    _add_all(topics.vectors, groups, topic_rows(topics, words), weights, sums)
    return unit(sums)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)


@inlined
def add_topic(vectors: np.ndarray, row: int, weight: float, total: np.ndarray) -> None:
    share = np.float32(weight)
    for axis in range(len(total)):
        total[axis] += share * np.float32(vectors[row, axis])


@kernel
def _add_all(vectors: np.ndarray, groups: np.ndarray, rows: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> None:
    for at in range(len(groups)):
        if rows[at] != MISSING:
            add_topic(vectors, rows[at], weights[at], sums[groups[at]])
