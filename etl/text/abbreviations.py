"""Finds the abbreviations of a batch, and writes their long forms into the token stream.

Concepts and cues are matched on that stream, so `no SOB` reads as `no shortness of breath`.
"""

import numpy as np
import pyarrow as pa

from etl.kernel import inlined, kernel
from etl.text.hashing import MISSING
from etl.text.inventory import Inventory, compile_inventory
from etl.text.phrases import Tokenized, longest, starters
from etl.text.senses import Workspace, choose_sense
from etl.text.sentences import PERIOD, SLASH
from etl.text.tokens import EDGE, HYPHEN, JOINED, SPACE, TOKEN
from etl.text.words import (
    BRITISH,
    CANDIDATE,
    HAS_VALUE,
    LOOKS_SHORTENED,
    LOOKS_SHORTENED_IF_QUIET,
    LOUD,
    LOWER,
    NUMBER,
    TAKES_PERIOD,
    TITLE,
    UPPER,
    WordDescriber,
    joined_words,
)

ABBREVIATION = np.dtype(
    [
        ("first", "i4"),  # tokens
        ("last", "i4"),
        ("sense", "i4"),  # row of the inventory
        ("definition", "i4"),  # or row of the batch's definitions
        ("confidence", "f4"),
        ("status", "i4"),
    ]
)
# ONLY_CANDIDATE is not an abbreviation to the default detector, but may be to one of the paper's.
ONLY_CANDIDATE, UNKNOWN, LISTED, DEFINED = range(4)

# The role of a token that a definition in another note may yet turn into a concept.
UNKNOWN_FORM = 1

_WORTH_A_LOOK = LOOKS_SHORTENED | LOOKS_SHORTENED_IF_QUIET | CANDIDATE
_NINE = ord("9")


class AbbreviationFinder:
    def __init__(
        self, senses: pa.Table, section_names: list[str], min_confidence: float, describer: WordDescriber
    ) -> None:
        self._inventory, self.sense_keys, self._long_forms = compile_inventory(senses, section_names, describer)
        self._min_confidence = min_confidence
        edges = np.flatnonzero(self._long_forms.tokens["word"] == EDGE)
        self._sense_lengths = np.diff(edges) - 1

    def find(self, notes: Tokenized, definitions: np.ndarray) -> np.ndarray:
        keys = notes.words["key"]
        found = np.empty(len(notes.tokens), ABBREVIATION)
        count = _find(
            self._inventory,
            notes.text.data,
            notes.tokens,
            notes.words,
            keys,
            starters(self._inventory.form_table, keys),
            definitions,
            np.full(len(keys), MISSING, np.int32),
            Workspace.of(self._inventory, notes.words),
            found,
        )
        found = found[:count]
        found["sense"][found["confidence"] < self._min_confidence] = MISSING
        return found

    def expand(self, notes: Tokenized, found: np.ndarray, definitions: np.ndarray) -> Tokenized:
        """Each word of a long form keeps the offsets of its abbreviation."""
        defined = definitions[found["definition"][found["status"] == DEFINED]]
        room = self._sense_lengths[found["sense"][found["sense"] != MISSING]].sum()
        room += (defined["last"] - defined["first"] + 1).sum()
        expanded = np.empty(len(notes.tokens) + room, TOKEN)
        count = _expand(
            notes.tokens,
            found,
            definitions,
            self._inventory.senses,
            self._long_forms.tokens,
            len(notes.words),
            expanded,
        )
        return Tokenized(notes.text, expanded[:count], joined_words(notes.words, self._long_forms.words))


@kernel
def _find(
    inventory: Inventory,
    data: np.ndarray,
    tokens: np.ndarray,
    words: np.ndarray,
    keys: np.ndarray,
    can_start: np.ndarray,
    definitions: np.ndarray,
    definition_of: np.ndarray,
    workspace: Workspace,
    found: np.ndarray,
) -> int:
    count = next_definition = first_definition = 0
    in_capitals = is_british = False
    at = 0
    while at < len(tokens) - 1:
        number = tokens[at].word
        if number == EDGE:
            note_end, in_capitals, is_british = _survey_note(tokens, words, at + 1)
            first_definition = next_definition
            while next_definition < len(definitions) and definitions[next_definition].short < note_end:
                definition_of[tokens[definitions[next_definition].short].word] = next_definition
                next_definition += 1
            at += 1
            continue

        classes = words[number].classes
        is_defined = definition_of[number] >= first_definition
        if not (can_start[number] or is_defined or classes & _WORTH_A_LOOK):
            at += 1
            continue

        status, sense, confidence, last = ONLY_CANDIDATE, MISSING, 0.0, at
        if is_defined:
            status, confidence = DEFINED, 1.0
        elif not _is_name(tokens, words, at):
            neighbours = words[tokens[at - 1].word].classes | words[tokens[at + 1].word].classes
            is_shouted = in_capitals or neighbours & LOUD != 0
            form, last = _form_at(inventory.form_table, inventory.forms, tokens, words, keys, at)
            is_running_text = last == at and words[number].shape <= TITLE and tokens[at + 1].gap >= SPACE
            if form != MISSING and not (is_running_text and inventory.forms[form].needs_capitals):
                sense, confidence = choose_sense(
                    inventory, form, tokens, words, at, last, is_shouted, is_british, workspace
                )
                if sense != MISSING and _is_part_of_name(tokens, words, at, inventory.senses[sense].shape):
                    sense, last = MISSING, at
                elif sense != MISSING:
                    status = LISTED
                    last += _owns_period(tokens, words, last)
                    while classes & HAS_VALUE and data[tokens[at].end - 1] <= _NINE:
                        tokens[at].end -= 1
                elif inventory.forms[form].n_senses > 1:  # else the whole phrase is listed as no abbreviation
                    last = at
            elif form == MISSING and (
                classes & LOOKS_SHORTENED or (classes & LOOKS_SHORTENED_IF_QUIET and not is_shouted)
            ):
                status = UNKNOWN
                tokens[at].role = UNKNOWN_FORM
        if status != ONLY_CANDIDATE or classes & CANDIDATE:
            row = found[count]
            row.first, row.last, row.status, row.sense, row.confidence = at, last, status, sense, confidence
            row.definition = definition_of[number] if is_defined else MISSING
            count += 1
        at = last + 1
    return count


@inlined
def _survey_note(tokens: np.ndarray, words: np.ndarray, at: int) -> tuple[int, bool, bool]:
    """Its closing edge, whether it is written in capitals, and whether in British usage."""
    n_loud = n_lower = classes = 0
    while tokens[at].word != EDGE:
        word = words[tokens[at].word]
        n_loud += word.classes & LOUD != 0
        n_lower += word.shape == LOWER
        classes |= word.classes
        at += 1
    return at, n_loud > 1 + 3 * n_lower, classes & BRITISH != 0


@inlined
def _form_at(
    form_table: np.ndarray, forms: np.ndarray, tokens: np.ndarray, words: np.ndarray, keys: np.ndarray, first: int
) -> tuple[int, int]:
    form, last = longest(form_table, keys, tokens, first)
    if form == MISSING or last == first:
        return form, first
    is_intact = True
    for at in range(first + 1, last + 1):
        is_intact &= tokens[at].gap <= HYPHEN or forms[form].allows_spaces
    if words[tokens[first].word].shape == NUMBER:  # 3/7, but not within 3/7/2020 or 1/3/7
        for slash, beyond in ((first - 1, first - 2), (last + 1, last + 2)):
            is_intact &= words[tokens[slash].word].mark != SLASH or words[tokens[beyond].word].shape != NUMBER
    if is_intact:
        return form, last
    # The first word may still be a form by itself: end the sentence after it for one look-up.
    tokens[first + 1].opens_sentence = True
    form = longest(form_table, keys, tokens, first)[0]
    tokens[first + 1].opens_sentence = False
    return form, first


@inlined
def _owns_period(tokens: np.ndarray, words: np.ndarray, at: int) -> bool:
    has_period = words[tokens[at + 1].word].mark == PERIOD and tokens[at + 1].gap == JOINED
    return has_period and words[tokens[at].word].classes & TAKES_PERIOD != 0


@inlined
def _is_name(tokens: np.ndarray, words: np.ndarray, at: int) -> bool:
    """Whatever follows Dr or Mrs in a capital is a name or an initial."""
    title = words[tokens[at - 2 if words[tokens[at - 1].word].mark == PERIOD else at - 1].word]
    is_initial = title.shape == UPPER and tokens[at].end - tokens[at].start == 1  # DR Y
    is_title = title.classes & TAKES_PERIOD != 0 and (title.shape == TITLE or is_initial)
    return is_title and words[tokens[at].word].shape != LOWER


@inlined
def _is_part_of_name(tokens: np.ndarray, words: np.ndarray, at: int, usual_shape: int) -> bool:
    """Boston Sci, Las Cruces: a capitalized word amid a sentence and beside another is not SCI or LAS."""
    if words[tokens[at].word].shape != TITLE or usual_shape != UPPER or tokens[at].opens_sentence:
        return False
    if tokens[at].end - tokens[at].start < 3:  # Lung Ca
        return False
    follows_name = words[tokens[at - 1].word].shape == TITLE and not tokens[at - 1].opens_sentence
    return follows_name or (words[tokens[at + 1].word].shape == TITLE and tokens[at + 1].gap <= SPACE)


@kernel
def _expand(
    tokens: np.ndarray,
    found: np.ndarray,
    definitions: np.ndarray,
    senses: np.ndarray,
    sense_tokens: np.ndarray,
    sense_word_origin: int,
    expanded: np.ndarray,
) -> int:
    count = at = 0
    for row in found:
        if row.status == DEFINED:
            source, origin = tokens, 0
            first, end = definitions[row.definition].first, definitions[row.definition].last + 1
        elif row.sense != MISSING:
            source, origin = sense_tokens, sense_word_origin
            first = end = senses[row.sense].first_token
            while source[end].word != EDGE:
                end += 1
        else:
            continue
        for plain in range(at, row.first):
            expanded[count] = tokens[plain]
            count += 1
        for part in range(first, end):
            expanded[count] = tokens[row.first]
            token = expanded[count]
            token.end, token.word = tokens[row.last].end, source[part].word + origin
            if part > first:
                token.gap, token.opens_sentence = SPACE, False
            count += 1
        at = row.last + 1
    for plain in range(at, len(tokens)):
        expanded[count] = tokens[plain]
        count += 1
    return count
