"""Chooses among the senses of one abbreviation, from its casing, its neighbours and its section.

Each sense's score is a log-odds: its prior, plus what the casing and every clue add. "An ordinary word"
competes as one more sense, so the same sum decides whether `us` is an abbreviation at all.
"""

import numpy as np

from etl.kernel import Record, kernel
from etl.text.inventory import AFTER, BEFORE, IN_SECTION, NEARBY, Inventory, clue_key
from etl.text.phrases import MISSING, get
from etl.text.tokens import EDGE, NEW_LINE
from etl.text.words import DOTTED, LOWER, MIXED, TITLE, UPPER

# Log-odds of a casing (row) for a sense that is usually written in another (column).
_CASING = np.array(
    [
        # lower, title, upper, mixed
        [0.0, -1.5, -2.0, -1.0],
        [-0.3, 0.0, -3.0, -1.0],
        [-2.5, -2.0, 0.0, -1.5],
        [-1.0, -1.0, -1.0, 0.0],
    ]
)
_WORD_IN_CAPITALS = -3.0  # on top of the above, amid lower-case text
_WORD_WITH_PERIODS = -20.0

_WINDOW = 24  # tokens each side
_CLOSE = 6
_FAR_WEIGHT = 0.6
_SAFE_LEAD = 6.0  # the window is not worth reading for a word this far ahead


@kernel
def choose_sense(
    inventory: Inventory,
    form: int,
    tokens: np.ndarray,
    words: np.ndarray,
    first: int,
    last: int,
    is_shouted: bool,
    scores: np.ndarray,
) -> tuple[int, float]:
    """The best sense and its probability; MISSING when this is more likely an ordinary word."""
    origin, count = inventory.forms[form].first_sense, inventory.forms[form].n_senses
    senses = inventory.senses[origin : origin + count]
    if count == 1:
        return (MISSING if senses[0].is_word else origin), 1.0

    for number in range(count):
        scores[number] = senses[number].prior + _casing(senses[number], words[tokens[first].word], is_shouted)
    if tokens[first].gap < NEW_LINE:
        _add_clue(inventory, clue_key(form, BEFORE, words[tokens[first - 1].word].plain), 1.0, scores)
    if tokens[last + 1].gap < NEW_LINE:
        _add_clue(inventory, clue_key(form, AFTER, words[tokens[last + 1].word].plain), 1.0, scores)
    best, as_word = _leaders(senses, scores)
    if best == MISSING or as_word - scores[best] > _SAFE_LEAD:
        return MISSING, 0.0

    _add_clue(inventory, clue_key(form, IN_SECTION, np.uint64(tokens[first].section)), 1.0, scores)
    for origin_token, step in ((first, -1), (last, 1)):
        for distance in range(1, _WINDOW + 1):
            word = tokens[origin_token + step * distance].word
            if word == EDGE:
                break
            weight = 1.0 if distance <= _CLOSE else _FAR_WEIGHT
            _add_clue(inventory, clue_key(form, NEARBY, words[word].plain), weight, scores)

    best, as_word = _leaders(senses, scores)
    total = 0.0
    for number in range(count):
        if not senses[number].is_word:
            total += np.exp(scores[number] - scores[best])
    if as_word - scores[best] >= np.log(total):
        return MISSING, 0.0
    return origin + best, 1 / total


@kernel
def _casing(sense: Record, word: Record, is_shouted: bool) -> float:
    if sense.is_word and word.classes & DOTTED:
        return _WORD_WITH_PERIODS
    if word.shape > MIXED or sense.shape > MIXED:
        return 0.0
    if word.shape == UPPER and is_shouted:
        return sense.wordiness
    score = _CASING[word.shape, sense.shape]
    if sense.is_word and word.shape in (LOWER, TITLE):
        return score + sense.wordiness
    if sense.is_word:
        return score + (sense.wordiness if sense.shape == word.shape else _WORD_IN_CAPITALS)
    return score


@kernel
def _add_clue(inventory: Inventory, key: np.uint64, weight: float, scores: np.ndarray) -> None:
    row = get(inventory.clue_table, key)
    while row != MISSING and inventory.clues[row].key == key:
        scores[inventory.clues[row].sense] += weight * inventory.clues[row].weight
        row += 1


@kernel
def _leaders(senses: np.ndarray, scores: np.ndarray) -> tuple[int, float]:
    """The best real sense, and the score of the ordinary word."""
    best, as_word = MISSING, -np.inf
    for number in range(len(senses)):
        if senses[number].is_word:
            as_word = max(as_word, scores[number])
        elif best == MISSING or scores[number] > scores[best]:
            best = number
    return best, as_word
