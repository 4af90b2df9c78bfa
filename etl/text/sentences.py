"""Marks the token that opens each sentence. A list item or a line that stands alone is a sentence too."""

import numpy as np

from etl.kernel import inlined, kernel
from etl.text.tokens import BLANK_LINE, EDGE, JOINED, NEW_LINE
from etl.text.words import (
    ARTICLE,
    BULLET,
    CONJUNCTION,
    DOTTED,
    JOINER,
    LOWER,
    MARK,
    NUMBER,
    TAKES_PERIOD,
    TITLE,
    UPPER,
)

PERIOD, COMMA, COLON, SEMICOLON, QUESTION, EXCLAMATION, OPEN, CLOSE, SLASH, DASH = b".,:;?!()/-"

# In bytes. A line this long may have been cut by a word wrap; a full one probably was.
_WRAPPABLE_LINE = 20
_FULL_LINE = 58
_LONGEST_WRAPPED_LINE = 135


@kernel
def mark_sentences(tokens: np.ndarray, words: np.ndarray) -> None:
    line_start = 0
    line_is_prose = False
    for at in range(1, len(tokens) - 1):
        token = tokens[at]
        if token.word == EDGE:
            continue
        before = words[tokens[at - 1].word]
        if before.shape == MARK or before.classes & DOTTED:
            token.opens_sentence = _follows_full_stop(tokens, words, at)
        if token.gap >= NEW_LINE:
            length = tokens[at - 1].end - line_start
            if token.gap == BLANK_LINE or not _continues_line(tokens, words, at, length, line_is_prose):
                token.opens_sentence = True
            line_start = token.start
            line_is_prose = not token.opens_sentence or words[token.word].shape != LOWER


@inlined
def is_list_marker(tokens: np.ndarray, words: np.ndarray, at: int) -> bool:
    word = words[tokens[at].word]
    if word.shape == NUMBER and tokens[at].end - tokens[at].start <= 2:
        return words[tokens[at + 1].word].mark in (PERIOD, CLOSE)
    return word.classes & BULLET != 0


@inlined
def _follows_full_stop(tokens: np.ndarray, words: np.ndarray, at: int) -> bool:
    word, before = words[tokens[at].word], words[tokens[at - 1].word]
    if before.mark == PERIOD:
        shortened = tokens[at - 2]
        if words[shortened.word].classes & TAKES_PERIOD:
            return False
        is_initial = shortened.end - shortened.start == 1 and words[shortened.word].shape in (LOWER, UPPER)
        ends_slash_list = is_initial and words[tokens[at - 3].word].mark == SLASH  # n/v. but not E. coli
        runs_on = word.shape == LOWER or (word.shape == NUMBER and tokens[at].gap == JOINED)  # q.4h
        return ends_slash_list or not (is_initial and runs_on)
    if before.mark == QUESTION:
        # "?pneumonia" asks about what follows, and "fever? no" answers what came before.
        is_alone = tokens[at + 1].gap >= NEW_LINE or words[tokens[at + 1].word].mark == PERIOD
        is_answer = word.classes & JOINER != 0 or (tokens[at].gap < NEW_LINE and is_alone)
        return tokens[at - 1].gap == JOINED and tokens[at].gap != JOINED and not is_answer
    if before.mark == COMMA:
        return is_list_marker(tokens, words, at) and tokens[at].gap == JOINED  # a flattened line break
    if before.classes & DOTTED:
        return word.shape == TITLE and not before.classes & TAKES_PERIOD
    return before.mark == EXCLAMATION


@inlined
def _continues_line(tokens: np.ndarray, words: np.ndarray, at: int, length: int, is_prose: bool) -> bool:
    """Tells a hard wrap from a new line of thought."""
    word, before, after = words[tokens[at].word], words[tokens[at - 1].word], words[tokens[at + 1].word]
    is_full = _FULL_LINE <= length <= _LONGEST_WRAPPED_LINE
    if is_list_marker(tokens, words, at):
        return False
    if after.mark == COLON and word.shape != NUMBER:  # a label, unless it is the end of a wrapped one
        return is_full and word.shape == before.shape
    is_answer = words[tokens[at - 2].word].mark in (COLON, DASH, QUESTION) and not is_full  # "Fever: no"
    if before.mark == COMMA or (before.classes & (JOINER | ARTICLE | CONJUNCTION) and not is_answer):
        return word.shape != TITLE or before.mark == COMMA or length >= _FULL_LINE
    if word.shape == LOWER:
        if word.classes & CONJUNCTION or before.mark == COLON:
            return True
        return not is_answer and length >= (_WRAPPABLE_LINE if is_prose else _FULL_LINE)
    is_same_case = word.shape == NUMBER or (word.shape == UPPER and before.shape != MARK)
    return is_same_case and is_full
