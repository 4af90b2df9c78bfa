"""Compiles the cue table, and finds the cues of a batch with the tokens that each one reaches."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa

from etl.errors import EtlError
from etl.kernel import Record, inlined, kernel
from etl.model_files import Row, items
from etl.settings import FLAGS
from etl.text.composites import LATER_IN_MENTION
from etl.text.hashing import MISSING
from etl.text.patterns import expand_pattern
from etl.text.phrases import Tokenized, longest, phrase_table, starters
from etl.text.scopes import follows_colon, list_end, phrase_end, scope_start
from etl.text.sentences import CLOSE, COLON, COMMA, PERIOD, SEMICOLON
from etl.text.words import ADVERB, CONJUNCTION, LOWER, MARK, YEAR, joined_words, word_hash

# What a cue can do to a mention. The first five are the public flags.
EFFECTS = (*FLAGS, "allergy", "not_finding")
NEGATED, UNCERTAIN, HYPOTHETICAL, HISTORICAL, FAMILY, ALLERGY, NOT_FINDING = range(len(EFFECTS))

# docs/extraction.md explains each. An answer comes first, because it silences the cue's other rules.
_DIRECTIONS = ("answer", "forward", "next", "backward", "previous")
_ANSWER, _FORWARD, _NEXT, _BACKWARD, _PREVIOUS = range(len(_DIRECTIONS))
_DEFAULT_REACH = 8
_LONGEST_REACH = 99

# A cue is a run of rules, one for each direction that it works in. Effects and ends are bit masks.
_RULE = np.dtype([("direction", "i4"), ("effects", "i4"), ("ends", "i4"), ("reach", "i4"), ("is_last", "i4")])
HIT = np.dtype(
    [
        ("first", "i4"),  # the cue's tokens
        ("last", "i4"),
        ("scope_first", "i4"),  # the tokens that it reaches
        ("scope_last", "i4"),
        ("furthest", "i4"),  # the last token that it or any earlier hit reaches
        ("effects", "u1"),
        ("ends", "u1"),  # effects of other cues that do not pass this one
        ("shields", "u1"),  # effects of other cues that skip its scope, and go on after it
    ],
    align=True,
)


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
        rules = [(way, *cue[way], way == max(cue)) for cue in by_phrase.values() for way in sorted(cue)]
        self._rules = np.array(rules, _RULE)
        first_rules = np.cumsum([0, *map(len, by_phrase.values())])[:-1]
        phrases = pa.array([phrase.replace("#", "0").replace("yyyy", "2000") for phrase in by_phrase])
        self._table = phrase_table("plain", first_rules, *map(_as_cues_read, wordings(phrases)))

    def find(self, notes: Tokenized, spans: np.ndarray) -> np.ndarray:
        """Leaves out the sentences that cannot bear on these MENTION rows."""
        wanted = np.sort(np.concatenate([spans["anchor"], spans["last"], [len(notes.tokens)]]))
        plain = _as_cues_read(notes).words["plain"]
        hits = np.empty(len(_DIRECTIONS) * len(notes.tokens), HIT)
        can_start = starters(self._table, plain)
        return hits[: _find(self._table, self._rules, notes.tokens, notes.words, plain, can_start, wanted, hits)]


def _as_cues_read(phrases: Tokenized) -> Tokenized:
    """To cues alone, a year is not just any number, and adverbs are not there."""
    words = joined_words(phrases.words)  # a copy
    words["plain"][words["classes"] & YEAR != 0] = word_hash("yyyy")
    words["plain"][words["classes"] & ADVERB != 0] = 0
    return phrases._replace(words=words)


def _by_phrase(rows: Sequence[Row]) -> dict[str, dict[int, tuple[int, int, int]]]:
    """Each phrase's effects, ends and reach by direction. Rows for the same phrase add up."""
    by_phrase: dict[str, dict[int, tuple[int, int, int]]] = {}
    for row in rows:
        direction, effects, ends, reach = _parsed(row)
        for phrase in expand_pattern(row["cue"]):
            cue = by_phrase.setdefault(" ".join(phrase.lower().split()), {})
            old_effects, old_ends, old_reach = cue.get(direction, (0, 0, 0))
            cue[direction] = effects | old_effects, ends | old_ends, max(reach, old_reach)
    return by_phrase


def _parsed(row: Row) -> tuple[int, int, int, int]:
    place = f"The cue {row['cue']!r} in text.cues_file"

    def mask(cell: str) -> int:
        names = EFFECTS if cell.lower() == "all" else [name.strip() for name in items(cell.lower())]
        if unknown := set(names) - set(EFFECTS):
            raise EtlError(f"{place} has the effect {min(unknown)!r}. Use one of: {', '.join(EFFECTS)}.")
        return sum(1 << EFFECTS.index(name) for name in set(names))

    direction, effects = row["direction"].lower() or "forward", mask(row["effect"])
    reach = row["reach"] or str(_DEFAULT_REACH if effects or direction in ("next", "previous") else 0)
    if direction not in _DIRECTIONS or not reach.isdecimal() or int(reach) > _LONGEST_REACH:
        raise EtlError(
            f"{place} needs as its direction one of {', '.join(_DIRECTIONS)}, "
            f"and as its reach a whole number up to {_LONGEST_REACH}."
        )
    return _DIRECTIONS.index(direction), effects, mask(row["ends"]), int(reach)


@kernel
def _find(
    table: np.ndarray,
    rules: np.ndarray,
    tokens: np.ndarray,
    words: np.ndarray,
    plain: np.ndarray,
    can_start: np.ndarray,
    wanted: np.ndarray,
    hits: np.ndarray,
) -> int:
    count = taken_until = furthest = next_wanted = 0
    for at in range(1, len(tokens) - 1):
        if tokens[at].opens_sentence and at > furthest:  # no earlier cue reaches this sentence
            while wanted[next_wanted] < at:
                next_wanted += 1
            end = _next_sentence(tokens, at)
            if end <= wanted[next_wanted] and not follows_colon(tokens, words, end):  # a colon may lead into a list
                taken_until = end - 1
        if at <= taken_until or not can_start[tokens[at].word] or tokens[at].role >= LATER_IN_MENTION:
            continue
        # Punctuation or "and" that only ends other cues leaves the words after it free to start one: ", no".
        word = words[tokens[at].word]
        is_joint = word.shape == MARK or word.classes & CONJUNCTION != 0
        number, last = longest(table, plain, tokens, at) if is_joint else _cue_at(table, plain, tokens, at)
        if number == MISSING:
            continue
        takes_words = False
        while True:
            rule = rules[number]
            if rule.direction != _ANSWER or _ends_clause(tokens, words, last):
                hit = hits[count]
                _fill(hit, rule, tokens, words, at, last)
                hit.furthest = furthest = max(furthest, hit.scope_last)
                count += 1
                takes_words |= rule.effects != 0 or not is_joint
                if rule.direction == _ANSWER:
                    break
            if rule.is_last:
                break
            number += 1
        taken_until = last if takes_words else at
    return count


@inlined
def _next_sentence(tokens: np.ndarray, at: int) -> int:
    at += 1
    while not tokens[at].opens_sentence:
        at += 1
    return at


@inlined
def _cue_at(table: np.ndarray, plain: np.ndarray, tokens: np.ndarray, first: int) -> tuple[int, int]:
    """A cue may hold a whole mention but not part of one: "no change" is no cue in "no change in bowel habits"."""
    number, last = longest(table, plain, tokens, first)
    if number != MISSING and tokens[last + 1].role == LATER_IN_MENTION:
        while tokens[last].role == LATER_IN_MENTION:
            last -= 1
        if last == first:
            return MISSING, first
        tokens[last].opens_sentence = True  # for one look-up
        number, shorter_last = longest(table, plain, tokens, first)
        tokens[last].opens_sentence = False
        return number, shorter_last
    return number, last


@inlined
def _fill(hit: Record, rule: Record, tokens: np.ndarray, words: np.ndarray, first: int, last: int) -> None:
    hit.first, hit.last, hit.effects = first, last, rule.effects
    is_shield = rule.direction in (_NEXT, _PREVIOUS) and not rule.effects
    hit.ends, hit.shields = (0, rule.ends) if is_shield else (rule.ends, 0)
    hit.scope_first, hit.scope_last = first, last
    if not (rule.effects or is_shield):
        return
    if rule.direction in (_FORWARD, _NEXT):
        if tokens[last + 1].start == tokens[first].start:  # inside a long form, such as that of NAD, and no further
            while tokens[hit.scope_last + 1].start == tokens[first].start:
                hit.scope_last += 1
        elif rule.reach == 0:
            hit.scope_last += not tokens[last + 1].opens_sentence
        elif rule.direction == _FORWARD:
            hit.scope_last = list_end(tokens, words, last, rule.reach)
        else:
            hit.scope_last = phrase_end(tokens, words, last, rule.reach, not is_shield)
    elif rule.reach == 0:
        hit.scope_first -= not tokens[first].opens_sentence
    else:
        hit.scope_first = scope_start(tokens, words, first, rule.reach, rule.direction != _PREVIOUS)


@inlined
def _ends_clause(tokens: np.ndarray, words: np.ndarray, last: int) -> bool:
    after = words[tokens[last + 1].word]
    if tokens[last + 1].opens_sentence or after.mark in (PERIOD, COMMA, SEMICOLON, CLOSE):
        return True
    if after.shape != LOWER:  # the next question of a form that lost its line breaks: "Fever: no Cough: yes"
        for at in range(last + 2, last + 6):
            if tokens[at].opens_sentence or words[tokens[at].word].shape == MARK:
                return words[tokens[at].word].mark == COLON and not tokens[at].opens_sentence
    return False
