"""Decides which cues and sections apply to each span: the flags negated, uncertain and so on."""

import numpy as np

from etl.kernel import Record, kernel
from etl.text.concepts import IN_ABSENT_TERM
from etl.text.cues import (
    ALLERGY,
    EFFECTS,
    FAMILY,
    HISTORICAL,
    HYPOTHETICAL,
    NEGATED,
    SENTENCE_DISTANCE,
    UNCERTAIN,
)
from etl.text.sections import ALLERGIES, FAMILY_HISTORY, PAST_HISTORY

_N_EFFECTS = len(EFFECTS)
# Bounds the work per span, so that time stays linear in a note with no punctuation.
_MOST_CUES_EACH_SIDE = 24


def judge(
    spans: np.ndarray, tokens: np.ndarray, hits: np.ndarray, distances: np.ndarray, sections: np.ndarray
) -> np.ndarray:
    """For each MENTION row and each effect, the byte range of the cue that fired; empty where none did."""
    causes = np.zeros((len(spans), _N_EFFECTS, 2), np.int32)
    next_hits = np.searchsorted(hits["first"], spans["last"], side="right")
    in_sections = np.searchsorted(sections["start"], tokens["start"][spans["first"]], side="right") - 1
    _judge(spans, next_hits, in_sections, tokens, hits, distances, sections, causes)
    return causes


@kernel
def _judge(
    spans: np.ndarray,
    next_hits: np.ndarray,
    in_sections: np.ndarray,
    tokens: np.ndarray,
    hits: np.ndarray,
    distances: np.ndarray,
    sections: np.ndarray,
    causes: np.ndarray,
) -> None:
    for row in range(len(spans)):
        span, cause = spans[row], causes[row]
        for at in range(span.anchor, span.last + 1):
            if tokens[at].role == IN_ABSENT_TERM:
                _fire(cause, 1 << NEGATED, tokens[at].start, tokens[at].end)
        _apply_earlier_cues(span, next_hits[row] - 1, tokens, hits, distances, cause)
        _apply_later_cues(span, next_hits[row], tokens, hits, distances, cause)

        section = tokens[span.first].section
        if PAST_HISTORY <= section <= ALLERGIES:
            effect = FAMILY if section == FAMILY_HISTORY else HISTORICAL if section == PAST_HISTORY else ALLERGY
            _fire(cause, 1 << effect, sections[in_sections[row]].start, sections[in_sections[row]].header_end)
        _settle(cause, span.is_drug, section)


@kernel
def _apply_earlier_cues(
    span: Record,
    nearest: int,
    tokens: np.ndarray,
    hits: np.ndarray,
    distances: np.ndarray,
    cause: np.ndarray,
) -> None:
    ended = 0
    for number in range(nearest, max(nearest - _MOST_CUES_EACH_SIDE, -1), -1):
        hit = hits[number]
        between = distances[span.anchor] - distances[hit.last + 1]
        if between >= SENTENCE_DISTANCE or (hit.last < span.anchor and tokens[hit.last + 1].opens_sentence):
            break
        start, end = tokens[hit.first].start, tokens[hit.last].end
        if between <= hit.forward_reach:
            _fire(cause, hit.forward & ~ended, start, end)
        if hit.first >= span.anchor:  # inside a span that another tool drew
            _fire(cause, hit.backward, start, end)
        else:
            ended |= hit.ends


@kernel
def _apply_later_cues(
    span: Record,
    nearest: int,
    tokens: np.ndarray,
    hits: np.ndarray,
    distances: np.ndarray,
    cause: np.ndarray,
) -> None:
    ended = 0
    for number in range(nearest, min(nearest + _MOST_CUES_EACH_SIDE, len(hits))):
        hit = hits[number]
        between = distances[hit.first] - distances[span.last + 1]
        if between >= SENTENCE_DISTANCE or tokens[span.last + 1].opens_sentence:
            break
        # A reach of 0 means the very next token, not the far end of a list.
        if between <= hit.backward_reach and (hit.backward_reach > 0 or hit.first == span.last + 1):
            _fire(cause, hit.backward & ~ended, tokens[hit.first].start, tokens[hit.last].end)
        ended |= hit.ends


@kernel
def _fire(cause: np.ndarray, effects: int, start: int, end: int) -> None:
    """The nearest cue of each effect is the one that is kept."""
    for effect in range(_N_EFFECTS):
        if effects >> effect & 1 and cause[effect, 1] == 0:
            cause[effect, 0], cause[effect, 1] = start, end


@kernel
def _settle(cause: np.ndarray, is_drug: bool, section: int) -> None:
    """Effects that change one another."""
    if cause[ALLERGY, 1]:
        # The patient does not take a drug that they are allergic to, and the reaction is past.
        if is_drug:
            _fire(cause, 1 << HYPOTHETICAL, cause[ALLERGY, 0], cause[ALLERGY, 1])
        elif section == ALLERGIES:
            _fire(cause, 1 << HISTORICAL, cause[ALLERGY, 0], cause[ALLERGY, 1])
    if cause[NEGATED, 1]:
        cause[UNCERTAIN, 0] = cause[UNCERTAIN, 1] = 0  # "nothing to suggest pneumonia" is a plain no
