"""Chooses among the senses of one abbreviation, from its casing, its neighbours, its section and the topic.

Each sense's score is a log-odds: its prior, plus what the casing and every clue add. "An ordinary word"
competes as one more sense, so the same sum decides whether `us` is an abbreviation at all.
"""

from typing import NamedTuple

import numpy as np

from etl.kernel import Record, inlined
from etl.text.clues import AFTER, ATTACHED, BEFORE, IN_BRITISH_NOTE, IN_SECTION, NEARBY, clue_key
from etl.text.hashing import MISSING, get
from etl.text.inventory import MOST_SENSES, Inventory
from etl.text.sentences import SLASH
from etl.text.tokens import EDGE, HYPHEN, JOINED, NEW_LINE
from etl.text.topics import add_topic, topic_rows
from etl.text.words import DOTTED, LOWER, MIXED, NUMBER, TAKES_PERIOD, TITLE, UPPER, word_hash

# Log-odds of a casing (row) for a sense that is usually written in another (column).
_CASING = np.array(
    [
        # lower, title, upper, mixed
        [0.0, -1.5, -2.7, -1.0],
        [-0.3, 0.0, -3.0, -1.0],
        [-2.5, -2.0, 0.0, -1.5],
        [-2.5, -1.5, -0.5, 0.0],
    ]
)
_WORD_IN_CAPITALS = -3.0  # on top of the above, amid lower-case text
_WORD_WITH_PERIODS = -20.0
_TITLE_IN_CAPITALS = -10.0  # MR is not Mr, amid lower-case text
_WORD_WITH_HYPHEN = 2.5  # re-running, Solu-Medrol
_SHOUTED_WORDINESS = 0.5  # the share that still counts in capitals

_WINDOW = 32  # tokens each side
_HALF_WEIGHT_AT = 10  # tokens away
_TOPIC_WEIGHT = 10.0  # log-odds per unit of cosine
_WEAK_TOPIC = 40.0  # a summed vector this short, from a word or two, counts half
_SAFE_LEAD = 7.0  # the window is not worth reading for a sense this far ahead

_A_HYPHEN, _TWO_DIGITS, _NO_WORD = np.array([word_hash("-"), word_hash("##"), 0], np.uint64)


class Workspace(NamedTuple):
    """Room for one choice at a time, since a kernel cannot allocate."""

    scores: np.ndarray
    topic: np.ndarray
    topic_rows: np.ndarray  # of the batch's distinct words

    @classmethod
    def of(cls, inventory: Inventory, words: np.ndarray) -> "Workspace":
        topic = np.empty(inventory.sense_topics.shape[1], np.float32)
        return cls(np.empty(MOST_SENSES), topic, topic_rows(inventory.topics, words["plain"]))


@inlined
def choose_sense(
    inventory: Inventory,
    form: int,
    tokens: np.ndarray,
    words: np.ndarray,
    first: int,
    last: int,
    is_shouted: bool,
    is_british: bool,
    workspace: Workspace,
) -> tuple[int, float]:
    """The best sense and its probability; MISSING when this is more likely an ordinary word."""
    origin, count = inventory.forms[form].first_sense, inventory.forms[form].n_senses
    senses, scores = inventory.senses[origin : origin + count], workspace.scores
    if count == 1:
        return (MISSING if senses[0].is_word else origin), 1.0

    is_hyphenated = tokens[last + 1].gap == HYPHEN and words[tokens[last + 1].word].shape <= MIXED
    is_hyphenated |= tokens[first].gap == HYPHEN and words[tokens[first - 1].word].shape <= MIXED
    for number in range(count):
        scores[number] = senses[number].prior + _casing(senses[number], words[tokens[first].word], is_shouted)
        scores[number] += _WORD_WITH_HYPHEN * (is_hyphenated and senses[number].is_word)
    _add_neighbour(inventory, form, BEFORE, tokens, words, first, -1, scores)
    _add_neighbour(inventory, form, AFTER, tokens, words, last, 1, scores)
    best, as_word = _leaders(senses, scores)
    if best == MISSING or as_word - scores[best] > _SAFE_LEAD:
        return MISSING, 0.0
    if scores[best] - as_word > _SAFE_LEAD and _odds(senses, scores, best) < 1 + np.exp(-_SAFE_LEAD):
        return origin + best, 1.0

    _add_clue(inventory, clue_key(form, IN_SECTION, np.uint64(tokens[first].section)), 1.0, scores)
    if is_british:
        _add_clue(inventory, clue_key(form, IN_BRITISH_NOTE, _NO_WORD), 1.0, scores)
    _read_window(inventory, form, tokens, words, first, last, workspace)
    best, as_word = _leaders(senses, scores)
    if as_word - scores[best] >= np.log(_odds(senses, scores, best)):
        return MISSING, 0.0

    # An ordinary word has no topic, so the topic only chooses among the real senses.
    length = np.sqrt(_dot(workspace.topic, workspace.topic)) + _WEAK_TOPIC
    for number in range(count):
        scores[number] += _TOPIC_WEIGHT * _dot(workspace.topic, inventory.sense_topics[origin + number]) / length
    best = _leaders(senses, scores)[0]
    return origin + best, 1 / _odds(senses, scores, best)


@inlined
def _casing(sense: Record, word: Record, is_shouted: bool) -> float:
    if sense.is_word and word.classes & DOTTED:
        return _WORD_WITH_PERIODS
    if word.shape > MIXED or sense.shape > MIXED:
        return 0.0
    if word.shape == UPPER and is_shouted:
        return sense.wordiness * _SHOUTED_WORDINESS
    if word.classes & TAKES_PERIOD and word.shape == UPPER and sense.shape == TITLE:
        return _TITLE_IN_CAPITALS
    score = _CASING[word.shape, sense.shape]
    if sense.is_word and word.shape in (LOWER, TITLE):
        return score + sense.wordiness
    if sense.is_word:
        return score + (sense.wordiness if sense.shape == word.shape else _WORD_IN_CAPITALS)
    return score


@inlined
def _add_neighbour(
    inventory: Inventory,
    form: int,
    place: int,
    tokens: np.ndarray,
    words: np.ndarray,
    at: int,
    step: int,
    scores: np.ndarray,
) -> None:
    gap, neighbour = tokens[max(at, at + step)].gap, tokens[at + step]
    if gap >= NEW_LINE:
        return
    word = words[neighbour.word]
    _add_clue(inventory, clue_key(form, place, word.plain), 1.0, scores)
    if gap == HYPHEN:
        _add_clue(inventory, clue_key(form, place, _A_HYPHEN), 1.0, scores)
    elif gap == JOINED and place == BEFORE:
        _add_clue(inventory, clue_key(form, ATTACHED, word.plain), 1.0, scores)
    if word.shape == NUMBER and neighbour.end - neighbour.start == 2:
        _add_clue(inventory, clue_key(form, place, _TWO_DIGITS), 1.0, scores)
    elif word.mark == SLASH and words[tokens[at + 2 * step].word].shape <= MIXED:  # the partner in NC/AT
        _add_clue(inventory, clue_key(form, place, words[tokens[at + 2 * step].word].plain), 1.0, scores)


@inlined
def _read_window(
    inventory: Inventory, form: int, tokens: np.ndarray, words: np.ndarray, first: int, last: int, workspace: Workspace
) -> None:
    workspace.topic[:] = 0
    for origin, step in ((first, -1), (last, 1)):
        for distance in range(1, _WINDOW + 1):
            word = tokens[origin + step * distance].word
            if word == EDGE:
                break
            if workspace.topic_rows[word] == MISSING:
                continue
            weight = 1.25 / (1 + distance / _HALF_WEIGHT_AT)
            _add_clue(inventory, clue_key(form, NEARBY, words[word].plain), weight, workspace.scores)
            if word != tokens[first].word:
                add_topic(inventory.topics.vectors, workspace.topic_rows[word], weight, workspace.topic)


@inlined
def _add_clue(inventory: Inventory, key: np.uint64, weight: float, scores: np.ndarray) -> None:
    row = get(inventory.clue_table, key)
    while row != MISSING and inventory.clues[row].key == key:
        scores[inventory.clues[row].sense] += weight * inventory.clues[row].weight
        row += 1


@inlined
def _leaders(senses: np.ndarray, scores: np.ndarray) -> tuple[int, float]:
    """The best real sense, and the score of the ordinary word."""
    best, as_word = MISSING, -np.inf
    for number in range(len(senses)):
        if senses[number].is_word:
            as_word = max(as_word, scores[number])
        elif best == MISSING or scores[number] > scores[best]:
            best = number
    return best, as_word


@inlined
def _odds(senses: np.ndarray, scores: np.ndarray, best: int) -> float:
    """Of all the real senses together, against the best alone."""
    total = 0.0
    for number in range(len(senses)):
        if not senses[number].is_word:
            total += np.exp(scores[number] - scores[best])
    return total


@inlined
def _dot(left: np.ndarray, right: np.ndarray) -> float:
    total = 0.0
    for axis in range(len(left)):
        total += left[axis] * right[axis]
    return total
