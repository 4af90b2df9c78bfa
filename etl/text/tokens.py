"""The clinical tokenizer. It works on Arrow's UTF-8 buffer and numbers the distinct words as it goes."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from etl.kernel import inlined, kernel

TOKEN = np.dtype(
    [
        ("start", "i4"),  # byte offsets in the batch
        ("end", "i4"),
        ("word", "i4"),  # row in the batch's table of distinct words
        ("gap", "u1"),  # what lies before the token
        ("opens_sentence", "?"),
        ("section", "u1"),
        ("role", "u1"),  # its part in a mention
    ]
)
JOINED, HYPHEN, SPACE, NEW_LINE, BLANK_LINE = range(5)

# An empty token stands before and after every note, so that no look around leaves the note.
EDGE = 0

# The role of a section header's tokens. Later passes give the other roles.
IN_HEADER = 2

_LETTER, _DIGIT, _BLANK, _LINE_END, _MARK, _DASH, _APOSTROPHE = range(7)
_ASCII_KINDS = np.full(128, _MARK, np.uint8)
_ASCII_KINDS[:33] = _ASCII_KINDS[127] = _BLANK
_ASCII_KINDS[48:58] = _DIGIT
_ASCII_KINDS[65:91] = _ASCII_KINDS[97:123] = _LETTER
_ASCII_KINDS[[10, 11, 12, 13]] = _LINE_END
_ASCII_KINDS[ord("-")] = _DASH
_ASCII_KINDS[ord("'")] = _APOSTROPHE
_PERIOD, _COMMA, _COLON, _X, _CR, _LF = b".,:x\r\n"
_HTML_SPACE = tuple(b"&nbsp;")


class Text(NamedTuple):
    """A batch of strings as bytes."""

    data: np.ndarray
    offsets: np.ndarray

    @classmethod
    def of(cls, strings: pa.Array | pa.ChunkedArray) -> "Text":
        if isinstance(strings, pa.ChunkedArray):
            strings = strings.combine_chunks()
        strings = strings.cast(pa.string())
        if strings.null_count:
            strings = strings.fill_null("")
        _, offsets, data = strings.buffers()
        bounds = np.frombuffer(offsets, np.int32)[strings.offset : strings.offset + len(strings) + 1]
        content = np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]]
        content.flags.writeable = False  # one array type for the kernels, whatever the buffer allows
        return cls(content, bounds - bounds[0])

    def slices(self, starts: np.ndarray, ends: np.ndarray) -> pa.Array:
        """The text of each byte range; null where the range is empty."""
        starts = np.ascontiguousarray(starts)
        lengths = ends - starts
        offsets = np.zeros(len(starts) + 1, np.int32)
        np.cumsum(lengths, out=offsets[1:])
        content = np.empty(offsets[-1], np.uint8)
        _copy_slices(self.data, starts, offsets, content)
        return strings_from(offsets, content)


def strings_from(offsets: np.ndarray, content: np.ndarray) -> pa.Array:
    """Null where a string would be empty."""
    present = np.packbits(offsets[1:] > offsets[:-1], bitorder="little")
    return pa.Array.from_buffers(pa.string(), len(offsets) - 1, [*map(pa.py_buffer, (present, offsets, content))])


class DistinctWords(NamedTuple):
    """The words of a batch. Word 0 is the empty word of an edge."""

    text: Text
    spans: np.ndarray
    fingerprints: np.ndarray  # the same for the same word in any batch

    def spelled(self, which: np.ndarray | slice = slice(None)) -> list[str]:
        return self.text.slices(*self.spans[which].T).fill_null("").to_pylist()


def tokenize(text: Text) -> tuple[np.ndarray, DistinctWords]:
    """The tokens, and the distinct words that they point to."""
    tokens = np.empty(len(text.data) + len(text.offsets), TOKEN)
    n_slots = 1 << 16
    while True:
        slots = np.zeros(n_slots, np.int32)
        spans = np.zeros((n_slots // 2, 2), np.int32)
        fingerprints = np.ones(n_slots // 2, np.uint64)
        n_tokens, n_words = _tokenize(text.data, text.offsets, tokens, slots, spans, fingerprints)
        if n_tokens >= 0:
            return tokens[:n_tokens], DistinctWords(text, spans[:n_words], fingerprints[:n_words])
        n_slots *= 8


@kernel
def _tokenize(
    data: np.ndarray,
    offsets: np.ndarray,
    tokens: np.ndarray,
    slots: np.ndarray,
    spans: np.ndarray,
    fingerprints: np.ndarray,
) -> tuple[int, int]:
    """Returns -1 tokens when the distinct words outgrow `spans`."""
    _put(tokens, 0, 0, 0, EDGE, BLANK_LINE)
    n_tokens, n_words = 1, 1
    for note in range(len(offsets) - 1):
        at, limit = offsets[note] + 0, offsets[note + 1] + 0  # adding widens them to 64 bits
        gap = BLANK_LINE
        while at < limit:
            kind, width = _character(data, at)
            if kind == _BLANK:
                gap = max(gap, SPACE)
            elif kind == _LINE_END:
                if not (data[at] == _CR and at + 1 < limit and data[at + 1] == _LF):
                    gap = BLANK_LINE if gap >= NEW_LINE else NEW_LINE
            elif kind == _DASH and gap == JOINED and _joins_words(data, at, width, limit):
                gap = HYPHEN
            elif kind == _MARK and _is_html_space(data, at, limit):
                gap, width = max(gap, SPACE), len(_HTML_SPACE)
            else:
                if kind == _LETTER:
                    width = _word_end(data, at, limit) - at
                elif kind == _DIGIT:
                    width = _number_end(data, at, limit) - at
                word = _number_word(data, at, at + width, slots, spans, fingerprints, n_words)
                if word == n_words:
                    n_words += 1
                    if n_words == len(spans):
                        return -1, 0
                _put(tokens, n_tokens, at, at + width, word, gap)
                n_tokens += 1
                gap = JOINED
            at += width
        _put(tokens, n_tokens, limit, limit, EDGE, BLANK_LINE)
        n_tokens += 1
    return n_tokens, n_words


@inlined
def _put(tokens: np.ndarray, index: int, start: int, end: int, word: int, gap: int) -> None:
    token = tokens[index]
    token.start, token.end, token.word, token.gap = start, end, word, gap
    token.opens_sentence, token.section, token.role = word == EDGE, 0, 0


@inlined
def _character(data: np.ndarray, at: int) -> tuple[int, int]:
    """Its kind and its length in bytes."""
    lead = data[at]
    if lead < 0x80:
        return _ASCII_KINDS[lead], 1
    if lead < 0xE0:
        point = (lead & 0x1F) << 6 | data[at + 1] & 0x3F
        if point <= 0xA0:
            return _BLANK, 2
        is_letter = point == 0xB5 or (point >= 0xC0 and point != 0xD7 and point != 0xF7)  # µ, but not × or ÷
        return (_LETTER if is_letter else _MARK), 2
    if lead >= 0xF0:
        return _MARK, 4
    point = (lead & 0x0F) << 12 | (data[at + 1] & 0x3F) << 6 | data[at + 2] & 0x3F
    if 0x2000 <= point <= 0x200F or point == 0x202F or point == 0xFEFF:
        return _BLANK, 3
    if 0x2010 <= point <= 0x2013:
        return _DASH, 3
    if point == 0x2019:
        return _APOSTROPHE, 3
    if point == 0x2028 or point == 0x2029:
        return _LINE_END, 3
    return (_LETTER if point < 0x2000 or 0xFB00 <= point <= 0xFB06 else _MARK), 3


@inlined
def _is(data: np.ndarray, at: int, limit: int, kind: int) -> bool:
    return at < limit and _character(data, at)[0] == kind


@inlined
def _is_html_space(data: np.ndarray, at: int, limit: int) -> bool:
    length = 0
    while length < len(_HTML_SPACE) and at + length < limit and data[at + length] == _HTML_SPACE[length]:
        length += 1
    return length == len(_HTML_SPACE)


@inlined
def _joins_words(data: np.ndarray, at: int, width: int, limit: int) -> bool:
    follows_word = data[at - 1] >= 0x80 or _ASCII_KINDS[data[at - 1]] <= _DIGIT
    return follows_word and at + width < limit and _character(data, at + width)[0] <= _DIGIT


@inlined
def _word_end(data: np.ndarray, start: int, limit: int) -> int:
    """A word starts with a letter and may hold digits and apostrophes: B12, don't."""
    if data[start] | 32 == _X and _is(data, start + 1, limit, _DIGIT):
        return start + 1  # x3 is "times" and a number
    at = start
    while at < limit:
        if 97 <= data[at] | 32 <= 122:
            at += 1
            continue
        kind, width = _character(data, at)
        if kind > _DIGIT and not (kind == _APOSTROPHE and _is(data, at + width, limit, _LETTER)):
            break
        at += width
    if at > start + 1:
        return at
    # Single letters joined by periods are one word, last period included: b.i.d.
    while at + 1 < limit and data[at] == _PERIOD and 97 <= data[at + 1] | 32 <= 122:
        if _is(data, at + 2, limit, _LETTER):
            break
        at += 2
    return at + 1 if start + 1 < at < limit and data[at] == _PERIOD else at


@inlined
def _number_end(data: np.ndarray, start: int, limit: int) -> int:
    """37.5 and 10:30 are one number. In 20mg the unit is a word of its own."""
    at = start
    while at < limit:
        is_inner_mark = (data[at] == _PERIOD or data[at] == _COLON) and _is(data, at + 1, limit, _DIGIT)
        if not (48 <= data[at] <= 57 or is_inner_mark):
            break
        at += 1
    return at


@inlined
def _number_word(
    data: np.ndarray,
    start: int,
    end: int,
    slots: np.ndarray,
    spans: np.ndarray,
    fingerprints: np.ndarray,
    n_words: int,
) -> int:
    """The number of this word; `n_words` when it is new. Equal 64-bit hashes count as equal words."""
    fingerprint = np.uint64(0xCBF29CE484222325)
    for at in range(start, end):
        fingerprint = (fingerprint ^ np.uint64(data[at])) * np.uint64(0x9E3779B97F4A7C15)
    mask = len(slots) - 1
    slot = np.int64(fingerprint >> np.uint64(36)) & mask
    while slots[slot] != 0:
        if fingerprints[slots[slot]] == fingerprint:
            return slots[slot]
        slot = (slot + 1) & mask
    slots[slot] = n_words
    fingerprints[n_words] = fingerprint
    spans[n_words, 0], spans[n_words, 1] = start, end
    return n_words


@kernel
def _copy_slices(data: np.ndarray, starts: np.ndarray, offsets: np.ndarray, content: np.ndarray) -> None:
    for row in range(len(starts)):
        shift = starts[row] - offsets[row]
        for at in range(offsets[row], offsets[row + 1]):
            content[at] = data[at + shift]
