"""Definitions in the text itself: `diabetic ketoacidosis (DKA)` and `DKA (diabetic ketoacidosis)`."""

import numpy as np
import pyarrow as pa

from etl.kernel import inlined, kernel
from etl.text.phrases import Tokenized
from etl.text.sentences import CLOSE, OPEN
from etl.text.tokens import Text
from etl.text.words import ARTICLE, CONJUNCTION, JOINER, MARK, MIXED, UPPER

# Token numbers: the short form, and the first and last of the long form.
DEFINITION = np.dtype([("short", "i4"), ("first", "i4"), ("last", "i4")])

_LONGEST_SHORT_FORM = 10
_LONGEST_LONG_FORM = 10  # tokens
_S = ord("s")


def find_definitions(notes: Tokenized) -> np.ndarray:
    definitions = np.empty(len(notes.tokens) // 3 + 1, DEFINITION)
    return definitions[: _find(notes.text.data, notes.tokens, notes.words, definitions)]


def letters_fit(short_forms: pa.Array, long_forms: pa.Array) -> pa.Array:
    """Whether each short form could be made from its long form."""
    short, long = Text.of(short_forms), Text.of(long_forms)
    fits = np.empty(len(short_forms), np.bool_)
    _fit_all(short.data, short.offsets, long.data, long.offsets, fits)
    return pa.array(fits)


@kernel
def _find(data: np.ndarray, tokens: np.ndarray, words: np.ndarray, definitions: np.ndarray) -> int:
    count = 0
    for at in range(2, len(tokens) - 3):
        if words[tokens[at].word].mark != OPEN:
            continue
        close = at + 1
        while words[tokens[close].word].shape != MARK and close - at <= _LONGEST_LONG_FORM:
            close += 1
        if words[tokens[close].word].mark != CLOSE or close == at + 1:
            continue
        short, first, last = at - 1, at + 1, close - 1
        if not _defines(data, tokens, words, short, first, last):
            if close > at + 2:
                continue
            short, first, last = at + 1, at - 1, at - 1
            while last - first < _LONGEST_LONG_FORM and words[tokens[first - 1].word].shape != MARK:
                first -= 1
            while first <= last and not _defines(data, tokens, words, short, first, last):
                first += 1
        if first <= last:
            found = definitions[count]
            found.short, found.first, found.last = short, first, last
            count += 1
    return count


@inlined
def _defines(data: np.ndarray, tokens: np.ndarray, words: np.ndarray, short: int, first: int, last: int) -> bool:
    opening = words[tokens[first].word]
    if words[tokens[short].word].shape not in (UPPER, MIXED) or opening.shape == MARK:
        return False
    if opening.classes & (ARTICLE | JOINER | CONJUNCTION):
        return False
    return _fits(data[tokens[short].start : tokens[short].end], data[tokens[first].start : tokens[last].end])


@inlined
def _is_alphanumeric(byte: int) -> bool:
    return 97 <= byte | 32 <= 122 or 48 <= byte <= 57 or byte >= 0x80


@inlined
def _fits(short: np.ndarray, long: np.ndarray) -> bool:
    """The short form's letters occur in order, and include the first of every word of four letters or more."""
    if not 2 <= len(short) <= _LONGEST_SHORT_FORM or len(long) < len(short) + 3:
        return False
    # Bit n is set while the long form so far can account for the first n characters of the short form.
    reached = 1
    for at in range(len(long)):
        if not _is_alphanumeric(long[at]):
            continue
        advanced = 0
        for done in range(len(short)):
            if reached >> done & 1 and not _is_alphanumeric(short[done]):
                reached |= 2 << done
            elif reached >> done & 1 and short[done] | 32 == long[at] | 32:
                advanced |= 2 << done
        length = 0
        if at == 0 or not _is_alphanumeric(long[at - 1]):
            while length < 4 and at + length < len(long) and _is_alphanumeric(long[at + length]):
                length += 1
        reached = advanced if at == 0 or length == 4 else reached | advanced
    has_spare_end = short[-1] == _S or not _is_alphanumeric(short[-1])
    return reached >> (len(short) - has_spare_end) != 0


@kernel
def _fit_all(
    short: np.ndarray, short_offsets: np.ndarray, long: np.ndarray, long_offsets: np.ndarray, fits: np.ndarray
) -> None:
    for row in range(len(fits)):
        fits[row] = _fits(
            short[short_offsets[row] : short_offsets[row + 1]],
            long[long_offsets[row] : long_offsets[row + 1]],
        )
