"""How far a cue reaches. Its reach counts words; mentions, punctuation and asides in brackets are free."""

import numpy as np

from etl.kernel import inlined
from etl.text.composites import IN_MENTION, IN_NON_FINDING
from etl.text.sentences import CLOSE, COLON, COMMA, DASH, OPEN, PERIOD, SEMICOLON, SLASH, is_list_marker
from etl.text.tokens import EDGE, JOINED, NEW_LINE
from etl.text.words import ALTERNATIVE, CONJUNCTION, LOWER, MARK

# In tokens. They bound the work per cue and per mention, so that time is linear in a note with no punctuation.
LONGEST_FORWARD_SCOPE = 200
LONGEST_BACKWARD_SCOPE = 30
# A list item this short uses up no reach even when we do not know it: "denies travel, sick contacts or fever".
_SHORT_ITEM = 4
_LONGEST_ITEM = 14


@inlined
def in_mention(tokens: np.ndarray, at: int) -> bool:
    return IN_MENTION <= tokens[at].role < IN_NON_FINDING


@inlined
def list_end(tokens: np.ndarray, words: np.ndarray, cue_last: int, reach: int) -> int:
    """The last token of the list that follows the cue. Each item has the whole reach."""
    used = item_length = depth = 0
    has_mention = item_has_mention = is_bulleted = has_semicolons = False
    limit = min(cue_last + LONGEST_FORWARD_SCOPE, len(tokens) - 1)
    for at in range(cue_last + 1, limit):
        token, word = tokens[at], words[tokens[at].word]
        if token.opens_sentence:
            is_bulleted |= not has_mention and follows_colon(tokens, words, at)
            if not (is_bulleted and _opens_item(tokens, words, at)):
                return at - 1
            used = item_length = 0
            depth = 1 if words[tokens[at + 1].word].mark == CLOSE else 0  # "1)"
        if in_mention(tokens, at):
            has_mention = item_has_mention = True
        elif word.mark == OPEN:
            depth += 1
        elif word.mark == CLOSE:
            depth -= 1
            if depth < 0:
                return at
        elif word.mark == SEMICOLON and not (has_semicolons or _parts_items(tokens, words, at)):
            return at
        elif word.mark in (COMMA, SLASH, SEMICOLON) or word.classes & CONJUNCTION:
            has_semicolons |= word.mark == SEMICOLON
            if item_length > _SHORT_ITEM and not item_has_mention:
                used += item_length
            item_length, item_has_mention = 0, False
        elif word.mark == COLON:
            # It may lead into the list, "denies the following:", or else it follows the next label.
            if has_mention or (at > cue_last + 1 and words[tokens[at - 1].word].shape != LOWER):
                return at
        elif word.mark == DASH and token.gap != JOINED and has_mention and not token.opens_sentence:
            return at
        elif word.shape != MARK and depth == 0:
            item_length += 1
            if used + item_length > reach:
                return at
    return limit


@inlined
def phrase_end(tokens: np.ndarray, words: np.ndarray, cue_last: int, reach: int, takes_alternatives: bool) -> int:
    """The last token of the phrase that follows: "possible pneumonia", but not what comes after a comma.

    A list that closes with "or" is one phrase all the same: "possible pneumonia, bronchitis or asthma".
    """
    end, used, depth = cue_last, 0, 0
    is_past_comma = False
    for at in range(cue_last + 1, min(cue_last + LONGEST_BACKWARD_SCOPE, len(tokens) - 1)):
        token, word = tokens[at], words[tokens[at].word]
        if token.opens_sentence:
            break
        if not is_past_comma:
            end = at
        if in_mention(tokens, at):
            continue
        depth += (word.mark == OPEN) - (word.mark == CLOSE)
        if depth < 0 or word.mark == SEMICOLON or (word.mark in (COLON, DASH) and at > cue_last + 1):
            break
        if word.mark == COMMA and takes_alternatives:
            is_past_comma, used = True, 0
        elif (word.classes & ALTERNATIVE or word.mark == SLASH) and takes_alternatives:
            is_past_comma, used = is_past_comma and word.mark == SLASH, 0
        elif word.mark == COMMA or (word.classes & CONJUNCTION and not in_mention(tokens, at - 1)):
            break
        elif word.shape != MARK and not word.classes & CONJUNCTION and depth == 0:
            used += 1
            if used > reach:
                break
    return end


@inlined
def scope_start(tokens: np.ndarray, words: np.ndarray, cue_first: int, reach: int, takes_list: bool) -> int:
    """The first token of the phrase before the cue, or of the list: "fever, cough and nausea were absent"."""
    used = depth = 0
    item_has_mention = is_list = False
    limit = max(cue_first - LONGEST_BACKWARD_SCOPE, 0)
    for at in range(cue_first - 1, limit, -1):
        word = words[tokens[at].word]
        if tokens[at + 1].opens_sentence:
            return at + 1
        if in_mention(tokens, at):
            item_has_mention = True
        elif word.mark == CLOSE:
            depth += 1
        elif word.mark == OPEN:
            depth = max(depth - 1, 0)
        elif word.classes & CONJUNCTION or word.mark == COMMA:
            is_serial_comma = words[tokens[at + 1].word].classes & CONJUNCTION != 0
            is_list |= word.mark != COMMA
            if depth == 0 and not (takes_list and is_list and (item_has_mention or is_serial_comma)):
                return at + 1
            item_has_mention = False
        elif word.mark in (COLON, SEMICOLON) and at < cue_first - 1:
            return at + 1
        elif word.shape != MARK and depth == 0:
            used += 1
            if used > reach:
                return at + 1
    return limit + 1


@inlined
def _parts_items(tokens: np.ndarray, words: np.ndarray, first: int) -> bool:
    """One semicolon ends a clause; several part the items of a list, and so does one before "and"."""
    if words[tokens[first + 1].word].classes & CONJUNCTION:
        return True
    for at in range(first + 1, first + _LONGEST_ITEM):
        if tokens[at].opens_sentence or words[tokens[at].word].mark == SEMICOLON:
            return not tokens[at].opens_sentence
    return False


@inlined
def follows_colon(tokens: np.ndarray, words: np.ndarray, at: int) -> bool:
    before = words[tokens[at - 1].word].mark
    return before == COLON or (before == COMMA and words[tokens[at - 2].word].mark == COLON)


@inlined
def _opens_item(tokens: np.ndarray, words: np.ndarray, at: int) -> bool:
    """A bullet or number opens a sentence, and so does the word after "1."."""
    if tokens[at].word == EDGE:
        return False
    if words[tokens[at].word].mark == COMMA:  # a flattened line break
        return is_list_marker(tokens, words, at + 1)
    follows_number = words[tokens[at - 1].word].mark == PERIOD and tokens[at].gap < NEW_LINE
    return is_list_marker(tokens, words, at) or (follows_number and tokens[at - 2].opens_sentence)
