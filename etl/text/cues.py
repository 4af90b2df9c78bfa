"""Compiles the cue table, and finds the cues of a batch."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa

from etl.errors import EtlError
from etl.kernel import kernel
from etl.model_files import Row, items
from etl.settings import FLAGS
from etl.text.concepts import IN_ABSENT_TERM, IN_MENTION
from etl.text.patterns import expand_pattern
from etl.text.phrases import MISSING, Tokenized, longest, phrase_table, starters
from etl.text.sentences import CLOSE, COMMA, PERIOD, SEMICOLON
from etl.text.words import CONJUNCTION, MARK

# What a cue can do to a mention. The first five are the public flags.
EFFECTS = (*FLAGS, "allergy", "not_finding")
NEGATED, UNCERTAIN, HYPOTHETICAL, HISTORICAL, FAMILY, ALLERGY, NOT_FINDING = range(len(EFFECTS))

# Effects are bit masks. A reach is how many words may lie between the cue and the mention.
CUE = np.dtype(
    [
        ("forward", "i4"),
        ("forward_reach", "i4"),
        ("backward", "i4"),
        ("backward_reach", "i4"),
        ("answer", "i4"),  # backward, but only where the cue ends its clause: "Fever: no"
        ("answer_reach", "i4"),
        ("ends", "i4"),  # effects of other cues that do not pass this one
    ]
)
HIT = np.dtype(
    [
        ("first", "i4"),
        ("last", "i4"),
        ("forward", "i4"),
        ("forward_reach", "i4"),
        ("backward", "i4"),
        ("backward_reach", "i4"),
        ("ends", "i4"),
    ]
)
# Added to the distance at each sentence, which puts it out of every cue's reach.
SENTENCE_DISTANCE = 100
_DIRECTIONS = ("forward", "backward", "answer")
_DEFAULT_REACH = 8


class CueFinder:
    def __init__(
        self,
        rows: Sequence[Row],
        site_rows: Sequence[Row],
        wordings: Callable[[pa.Array], tuple[Tokenized, Tokenized]],
    ) -> None:
        """A phrase of the site's replaces ours."""
        site_cues = _by_phrase(site_rows)
        by_phrase = site_cues | {phrase: cue for phrase, cue in _by_phrase(rows).items() if phrase not in site_cues}
        self._cues = np.array([tuple(cue.values()) for cue in by_phrase.values()], CUE)
        phrases = pa.array([phrase.replace("#", "0") for phrase in by_phrase])
        self._table = phrase_table("plain", range(len(by_phrase)), *wordings(phrases))

    def find(self, notes: Tokenized) -> tuple[np.ndarray, np.ndarray]:
        """The cues, and for each token its distance in words from the start of the batch.

        Mentions, conjunctions and punctuation add no distance, so a denied list may be any length.
        """
        plain = notes.words["plain"]
        hits = np.empty(len(notes.tokens), HIT)
        distances = np.empty(len(notes.tokens), np.int64)
        can_start = starters(self._table, plain)
        count = _find(self._table, self._cues, notes.tokens, notes.words, plain, can_start, hits, distances)
        return hits[:count], distances


def _by_phrase(rows: Sequence[Row]) -> dict[str, dict[str, int]]:
    """Rows for the same phrase add up."""
    by_phrase: dict[str, dict[str, int]] = {}
    for row in rows:
        effects, ends, direction, reach = _parsed(row)
        for phrase in expand_pattern(row["cue"]):
            cue = by_phrase.setdefault(" ".join(phrase.lower().split()), dict.fromkeys(CUE.names or (), 0))
            cue["ends"] |= ends
            if effects:
                cue[direction] |= effects
                cue[f"{direction}_reach"] = reach
    return by_phrase


def _parsed(row: Row) -> tuple[int, int, str, int]:
    def mask(cell: str) -> int:
        names = EFFECTS if cell == "all" else items(cell)
        if unknown := set(names) - set(EFFECTS):
            raise EtlError(f"A cue names the effect {min(unknown)!r}. Use one of: {', '.join(EFFECTS)}.")
        return sum(1 << EFFECTS.index(name) for name in set(names))

    direction, reach = row["direction"] or "forward", row["reach"] or str(_DEFAULT_REACH)
    if direction not in _DIRECTIONS or not reach.isdecimal() or int(reach) >= SENTENCE_DISTANCE:
        raise EtlError(
            f"A cue's direction must be one of {', '.join(_DIRECTIONS)}, "
            f"and its reach a whole number under {SENTENCE_DISTANCE}. Correct the cue file."
        )
    return mask(row["effect"]), mask(row["ends"]), direction, int(reach)


@kernel
def _find(
    table: np.ndarray,
    cues: np.ndarray,
    tokens: np.ndarray,
    words: np.ndarray,
    plain: np.ndarray,
    can_start: np.ndarray,
    hits: np.ndarray,
    distances: np.ndarray,
) -> int:
    count = distance = taken_until = 0
    for at in range(len(tokens)):
        token = tokens[at]
        if token.opens_sentence:
            distance += SENTENCE_DISTANCE
        distances[at] = distance
        if token.role in (IN_MENTION, IN_ABSENT_TERM):
            continue
        word = words[token.word]
        distance += word.shape != MARK and not word.classes & CONJUNCTION
        if at <= taken_until or not can_start[token.word] or token.role > IN_ABSENT_TERM:
            continue
        number, last = longest(table, plain, tokens, at)
        if number == MISSING:
            continue
        cue, hit = cues[number], hits[count]
        hit.first, hit.last, hit.ends = at, last, cue.ends
        hit.forward, hit.forward_reach = cue.forward, cue.forward_reach
        hit.backward, hit.backward_reach = cue.backward, cue.backward_reach
        if cue.answer and _ends_clause(tokens, words, last):
            hit.forward, hit.backward, hit.backward_reach = 0, cue.answer, cue.answer_reach
        count += 1
        # A cue that only ends others leaves its words free to start one: ", no".
        taken_until = at if word.shape == MARK and not (hit.forward or hit.backward) else last
    return count


@kernel
def _ends_clause(tokens: np.ndarray, words: np.ndarray, last: int) -> bool:
    after = tokens[last + 1]
    return after.opens_sentence or words[after.word].mark in (PERIOD, COMMA, SEMICOLON, CLOSE)
