"""Moves a tool's offsets onto the characters of the warehouse's note."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np

from etl.readers.nlp.rows import Document, Mention

Span = tuple[int, int]

_WORD = re.compile(r"[A-Za-z0-9]+")  # ASCII only: tools blank or drop the other characters


def place_mentions(document: Document, note: str | None) -> list[Span | None]:
    """Where each mention lies; None if it has no offsets or they do not fit. With no note they are taken on trust."""
    spans = [_given_span(mention) for mention in document.mentions]
    if note is None:
        return spans
    best: list[Span | None] = [None] * len(spans)
    for move in _ways_of_counting(document.text, note):
        placed = [
            _if_fitting(span and move(span), mention, note)
            for span, mention in zip(spans, document.mentions, strict=True)
        ]
        if placed.count(None) < best.count(None):
            best = placed
        if best.count(None) == spans.count(None):
            break
    return best


def _given_span(mention: Mention) -> Span | None:
    if mention.start is None:
        return None
    end = mention.start + len(mention.text or "") if mention.end is None else mention.end
    return (mention.start, end) if 0 <= mention.start < end < 2**31 else None


def _if_fitting(span: Span | None, mention: Mention, note: str) -> Span | None:
    if span is None or not 0 <= span[0] < span[1] <= len(note):
        return None
    found = note[span[0] : span[1]]
    if mention.text is None or found == mention.text:
        return span
    # A tool may change the case, or give only some words of a span, in another order.
    words, given = _WORD.findall(found.lower()), _WORD.findall(mention.text.lower())
    return span if words and words[0] in given and words[-1] in given and found == found.strip() else None


def _ways_of_counting(tools_text: str | None, note: str) -> Iterator[Callable[[Span], Span | None]]:
    """Each moves a span to the note, had the tool counted in that way. The likeliest come first."""
    if tools_text and not note.startswith(tools_text.rstrip()):
        yield _by_words(tools_text, note)
    yield lambda span: span
    codes = np.frombuffer(note.encode("utf-32-le"), np.uint32)
    is_return = codes == ord("\r")
    is_bare_line_feed = (codes == ord("\n")) & ~np.roll(is_return, 1)
    is_return_of_pair = is_return & np.roll(codes == ord("\n"), -1)
    beyond_utf16 = (codes > 0xFFFF).astype(int)
    beyond_utf8 = beyond_utf16 + (codes > 0x7F) + (codes > 0x7FF)
    nothing = np.zeros(len(codes), int)
    for extra_units in nothing, beyond_utf16, beyond_utf8:
        for line_ends in nothing, is_bare_line_feed.astype(int), -is_return_of_pair.astype(int):
            if np.any(extra := extra_units + line_ends):
                yield _by_widths(1 + extra)
    yield lambda span: (span[0] - 1, span[1] - 1)  # from 1, or past a byte order mark


def _by_widths(widths: np.ndarray) -> Callable[[Span], Span]:
    """`widths` is how many units the tool counted for each character."""
    starts = np.concatenate([[0], np.cumsum(widths)])
    return lambda span: (int(starts.searchsorted(span[0], "right")) - 1, int(starts.searchsorted(span[1])))


def _by_words(tools_text: str, note: str) -> Callable[[Span], Span | None]:
    """The third "fever" of the tool's copy is the third of the note, if both have as many."""
    in_note = _places_of_words(note)
    starts, ends = {}, {}
    for word, places in _places_of_words(tools_text).items():
        if len(places) == len(in_note[word]):
            for theirs, ours in zip(places, in_note[word], strict=True):
                starts[theirs], ends[theirs + len(word)] = ours, ours + len(word)

    def move(span: Span) -> Span | None:
        words = list(_WORD.finditer(tools_text, *span))
        if not words or words[0].start() not in starts or words[-1].end() not in ends:
            return None
        first, last = words[0].start(), words[-1].end()
        return starts[first] - (first - span[0]), ends[last] + (span[1] - last)

    return move


def _places_of_words(text: str) -> defaultdict[str, list[int]]:
    places = defaultdict(list)
    for word in _WORD.finditer(text):
        places[word[0].lower()].append(word.start())
    return places
