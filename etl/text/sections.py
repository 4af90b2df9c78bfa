"""Finds section headers, and gives every token its section."""

from collections.abc import Sequence

import numpy as np

from etl.errors import EtlError
from etl.kernel import inlined, kernel
from etl.model_files import Row
from etl.text.hashing import MISSING
from etl.text.patterns import expand_pattern
from etl.text.phrases import Tokenized, longest, phrase_table, starters
from etl.text.sentences import CLOSE, COLON, COMMA, DASH, OPEN, SLASH, is_list_marker
from etl.text.tokens import BLANK_LINE, EDGE, IN_HEADER, JOINED, NEW_LINE, SPACE
from etl.text.words import ARTICLE, BULLET, LOWER, MARK, TITLE, UPPER, WordDescriber

# Byte offsets. The header is the start of its section.
SECTION = np.dtype([("start", "i4"), ("header_end", "i4"), ("end", "i4"), ("section", "i4")])

# Sections that the code acts on. Those from PAST_HISTORY to ALLERGIES change the meaning of what they hold,
# so an unknown header ends them. The header file may name more.
_BUILT_IN = ("", "other", "-", ">", "past_history", "social_history", "family_history", "allergies")
NO_SECTION, OTHER, _SUBHEADER, _STORY, PAST_HISTORY, _, FAMILY_HISTORY, ALLERGIES = range(len(_BUILT_IN))
_MOST_SECTIONS = 256
_LONGEST_UNKNOWN_HEADER = 6
_LONGEST_ACRONYM = 5
_MOST_MARKS = 6


class SectionFinder:
    def __init__(self, rows: Sequence[Row], describer: WordDescriber) -> None:
        self.names = list(dict.fromkeys([*_BUILT_IN, *(row["section"] for row in rows)]))
        if len(self.names) > _MOST_SECTIONS:
            raise EtlError(f"The headers name more than {_MOST_SECTIONS} sections. Merge some of them.")
        headers = [(header, row["section"]) for row in rows for header in expand_pattern(row["header"])]
        phrases = Tokenized.of([header for header, _ in headers], describer)
        self._table = phrase_table("stem", [self.names.index(section) for _, section in headers], phrases)

    def find(self, notes: Tokenized) -> np.ndarray:
        stems = notes.words["stem"]
        sections = np.empty(len(notes.tokens), SECTION)
        count = _find(notes.tokens, notes.words, stems, starters(self._table, stems), self._table, sections)
        return sections[:count]


@kernel
def _find(
    tokens: np.ndarray,
    words: np.ndarray,
    stems: np.ndarray,
    can_start: np.ndarray,
    table: np.ndarray,
    sections: np.ndarray,
) -> int:
    count, header_last = 0, 0
    current = NO_SECTION
    is_inline = is_upper = False
    for at in range(1, len(tokens)):
        token = tokens[at]
        section, last = MISSING, at
        if token.word == EDGE:
            section = NO_SECTION
        elif at > header_last:
            if can_start[token.word] and _may_start_header(tokens, words, at):
                section, last = longest(table, stems, tokens, at)
                if section == _STORY:
                    opening = at - (words[tokens[at - 1].word].classes & ARTICLE != 0)  # "The patient presented"
                    is_opening = tokens[opening].opens_sentence or _starts_line(tokens, words, opening)
                    section = OTHER if is_opening and PAST_HISTORY <= current <= ALLERGIES else MISSING
                elif section != MISSING and not _is_header(tokens, words, at, last):
                    section = MISSING
                elif section != MISSING and section != _SUBHEADER:
                    for inside in range(at, last + 1):
                        tokens[inside].role = IN_HEADER
            if section == MISSING and PAST_HISTORY <= current <= ALLERGIES:
                last = _unknown_header_end(tokens, words, at, is_upper)
                # "PMH: asthma" holds its own paragraph, not the story that follows.
                if last >= at or (is_inline and token.gap == BLANK_LINE):
                    section, last = OTHER, max(at, last)
        if section != MISSING:
            header_last = last
            if section != _SUBHEADER:
                if current != NO_SECTION:
                    sections[count - 1].end = tokens[at - 1].end
                current = section
            if section != NO_SECTION and section != _SUBHEADER:
                found = sections[count]
                found.start, found.header_end, found.section = token.start, tokens[last].end, section
                count += 1
                is_inline = words[tokens[last + 1].word].mark == COLON and tokens[last + 2].gap <= SPACE
                is_upper = words[token.word].shape == UPPER
            token.opens_sentence = True
        token.section = current
    return count


@inlined
def _starts_line(tokens: np.ndarray, words: np.ndarray, at: int) -> bool:
    """Looks past a list number or Markdown marks. A flattened line break is a comma with no space after it."""
    for back in range(at, max(at - 7, 0), -1):
        if tokens[back].gap >= NEW_LINE:
            return True
        before = words[tokens[back - 1].word]
        if before.mark == COMMA and tokens[back].gap == JOINED:
            return True
        ends_marker = back >= 2 and before.shape == MARK and is_list_marker(tokens, words, back - 2)
        if not (ends_marker or is_list_marker(tokens, words, back - 1)):
            return False
    return False


@inlined
def _may_start_header(tokens: np.ndarray, words: np.ndarray, at: int) -> bool:
    shape, before = words[tokens[at].word].shape, words[tokens[at - 1].word]
    if tokens[at].opens_sentence or before.shape == MARK:
        return before.mark != OPEN
    follows_opening_article = before.classes & ARTICLE != 0 and tokens[at - 1].opens_sentence
    return tokens[at].gap >= NEW_LINE or shape != LOWER or follows_opening_article


@inlined
def _is_header(tokens: np.ndarray, words: np.ndarray, first: int, last: int) -> bool:
    """Whether the words of a header are used as one here."""
    before = words[tokens[first - 1].word]
    if before.mark == SLASH and tokens[last].end - tokens[first].start == 1:  # "I/O:"
        return False
    if first == last and before.shape != MARK and not (tokens[first].opens_sentence or tokens[first].gap >= NEW_LINE):
        is_letter = tokens[first].end - tokens[first].start == 1
        if is_letter or before.shape == words[tokens[first].word].shape:  # "hepatitis A:", "Cardiac History:"
            return False
    at = last + 1
    if words[tokens[at].word].mark == OPEN:  # "History of present illness (HPI):"
        for ahead in range(at + 1, min(at + 7, len(tokens) - 1)):
            if tokens[ahead].word == EDGE:
                break
            if words[tokens[ahead].word].mark == CLOSE:
                at = ahead + 1
                break
    for _ in range(_MOST_MARKS):  # "**Plan**"
        at += tokens[at].gap == JOINED and words[tokens[at].word].classes & BULLET != 0
    after = words[tokens[at].word]
    if after.mark == COLON and tokens[at].gap < NEW_LINE:
        return True
    if not _starts_line(tokens, words, first):
        return False
    is_upper = words[tokens[first].word].shape == UPPER
    if tokens[at].gap >= NEW_LINE:
        return tokens[first].opens_sentence or words[tokens[first].word].shape != LOWER
    return after.mark == DASH or (is_upper and after.mark == COMMA and tokens[at + 1].gap == JOINED)


@inlined
def _unknown_header_end(tokens: np.ndarray, words: np.ndarray, first: int, after_upper: bool) -> int:
    """A few words that look like the header before them, with a colon or alone on their line."""
    shape = words[tokens[first].word].shape
    is_alike = shape == UPPER or (shape == TITLE and not after_upper and tokens[first].gap == BLANK_LINE)
    if not is_alike or not (tokens[first].opens_sentence or _starts_line(tokens, words, first)):
        return MISSING
    for last in range(first, first + _LONGEST_UNKNOWN_HEADER):
        after = words[tokens[last + 1].word]
        if tokens[last + 1].gap >= NEW_LINE:
            is_long = tokens[last].end - tokens[first].start > 7
            return last if shape == UPPER and is_long and tokens[first].gap == BLANK_LINE else MISSING
        if after.mark == COLON:
            return last if tokens[last].end - tokens[first].start > _LONGEST_ACRONYM else MISSING  # not "COPD:"
        if after.shape == MARK or (shape == UPPER and after.shape != UPPER):
            break
    return MISSING
