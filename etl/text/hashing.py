"""A hash table from 64-bit keys to numbers, as one array that kernels can share."""

import numpy as np

from etl.kernel import inlined, kernel

ENTRY = np.dtype([("key", "u8"), ("value", "i8")])
MISSING = -1
# A value that a later one may replace.
PROVISIONAL = -2


def empty_table(n_entries: int) -> np.ndarray:
    """At most half full, and far less while that is cheap: most look-ups are misses."""
    room = 8 * n_entries if n_entries < 10_000 else 2 * n_entries
    return np.zeros(1 << max(room, 2).bit_length(), ENTRY)


def table_of(keys: np.ndarray, values: np.ndarray) -> np.ndarray:
    table = empty_table(len(keys))
    put_all(table, keys, values)
    return table


def put_all(table: np.ndarray, keys: np.ndarray, values: np.ndarray) -> None:
    _put_all(table, np.ascontiguousarray(keys, np.uint64), np.ascontiguousarray(values, np.int64))


def get_all(table: np.ndarray, keys: np.ndarray) -> np.ndarray:
    values = np.empty(len(keys), np.int32)
    _get_all(table, np.ascontiguousarray(keys), values)
    return values


@inlined
def extend(key: np.uint64, word: np.uint64) -> np.uint64:
    mixed = (np.uint64(key) ^ np.uint64(word)) * np.uint64(0x9E3779B97F4A7C15)
    return (mixed ^ (mixed >> np.uint64(29))) | np.uint64(1)  # never 0, which marks a free slot


@inlined
def pair_key(first: int, second: int) -> np.uint64:
    return extend(extend(np.uint64(0), np.uint64(first)), np.uint64(second))


@inlined
def _slot(table: np.ndarray, key: np.uint64) -> int:
    mask = len(table) - 1
    slot = np.int64(key >> np.uint64(32)) & mask
    while table[slot].key != 0 and table[slot].key != key:
        slot = (slot + 1) & mask
    return int(slot)


@inlined
def get(table: np.ndarray, key: np.uint64) -> int:
    entry = table[_slot(table, key)]
    return MISSING if entry.key == 0 else entry.value


@inlined
def put(table: np.ndarray, key: np.uint64, value: int) -> None:
    """Keeps an earlier value."""
    entry = table[_slot(table, key)]
    if entry.key == 0 or entry.value == PROVISIONAL:
        entry.key, entry.value = key, value


@kernel
def _put_all(table: np.ndarray, keys: np.ndarray, values: np.ndarray) -> None:
    for row in range(len(keys)):
        put(table, keys[row], values[row])


@kernel
def _get_all(table: np.ndarray, keys: np.ndarray, values: np.ndarray) -> None:
    for row in range(len(keys)):
        values[row] = get(table, keys[row])
