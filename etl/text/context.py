"""Decides which cues and sections apply to each span: the flags negated, uncertain and so on."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from etl.kernel import Record, inlined, kernel
from etl.settings import FLAGS
from etl.text.cues import ALLERGY, EFFECTS, FAMILY, HISTORICAL, HYPOTHETICAL, NEGATED, UNCERTAIN
from etl.text.scopes import LONGEST_BACKWARD_SCOPE
from etl.text.sections import ALLERGIES, FAMILY_HISTORY, PAST_HISTORY
from etl.text.tokens import Text, strings_from

_N_EFFECTS = len(EFFECTS)
_N_FLAGS = len(FLAGS)
_SEPARATOR = tuple(b"; ")


def judge(spans: np.ndarray, tokens: np.ndarray, hits: np.ndarray, sections: np.ndarray) -> np.ndarray:
    """For each MENTION row and each effect, the byte range of the cue that fired; empty where none did."""
    causes = np.zeros((len(spans), _N_EFFECTS, 2), np.int32)
    next_hits = np.searchsorted(hits["first"], spans["anchor"])
    in_sections = np.searchsorted(sections["start"], tokens["start"][spans["first"]], side="right") - 1
    _judge(spans, next_hits, in_sections, tokens, hits, sections, causes)
    return causes


def cue_texts(text: Text, causes: np.ndarray) -> pa.Array:
    """For each span, the cues that set its flags, in lower case and joined by semicolons. Null if none did."""
    lengths = causes[:, :_N_FLAGS, 1] - causes[:, :_N_FLAGS, 0]
    offsets = np.zeros(len(causes) + 1, np.int32)
    content = np.empty(lengths.sum() + len(_SEPARATOR) * lengths.size, np.uint8)
    _join_cues(text.data, causes, offsets, content)
    return pc.utf8_lower(strings_from(offsets, content))


@kernel
def _join_cues(data: np.ndarray, causes: np.ndarray, offsets: np.ndarray, content: np.ndarray) -> None:
    size = 0
    for row in range(len(causes)):
        for flag in range(_N_FLAGS):
            start, end = causes[row, flag, 0], causes[row, flag, 1]
            is_new = end > 0
            for earlier in range(flag):
                is_new &= causes[row, earlier, 1] != end
            if not is_new:
                continue
            if size > offsets[row]:
                content[size], content[size + 1] = _SEPARATOR
                size += len(_SEPARATOR)
            for at in range(start, end):
                content[size] = data[at]
                size += 1
        offsets[row + 1] = size


@kernel
def _judge(
    spans: np.ndarray,
    next_hits: np.ndarray,
    in_sections: np.ndarray,
    tokens: np.ndarray,
    hits: np.ndarray,
    sections: np.ndarray,
    causes: np.ndarray,
) -> None:
    for row in range(len(spans)):
        span, cause = spans[row], causes[row]
        shielded = _apply_earlier_cues(span, next_hits[row] - 1, tokens, hits, cause)
        _apply_later_cues(span, next_hits[row], shielded, tokens, hits, cause)
        if span.is_absent:
            _fire(cause, 1 << NEGATED, tokens[span.anchor].start, tokens[span.last].end)

        section = tokens[span.first].section
        if PAST_HISTORY <= section <= ALLERGIES:
            effect = FAMILY if section == FAMILY_HISTORY else ALLERGY if section == ALLERGIES else HISTORICAL
            _fire(cause, 1 << effect, sections[in_sections[row]].start, sections[in_sections[row]].header_end)
        _settle(cause, span.is_drug, section)


@inlined
def _apply_earlier_cues(span: Record, nearest: int, tokens: np.ndarray, hits: np.ndarray, cause: np.ndarray) -> int:
    """Gives the effects that the span is shielded from."""
    ended = shielded = blocked = cue_first = 0
    for number in range(nearest, -1, -1):
        hit = hits[number]
        if hit.furthest < span.anchor:
            break
        if hit.first != cue_first:  # a cue's rules do not end one another
            blocked, cue_first = ended | shielded, hit.first
        if span.anchor <= hit.scope_last:
            _fire(cause, hit.effects & ~blocked, tokens[hit.first].start, tokens[hit.last].end)
            shielded |= hit.shields
        ended |= hit.ends
    return shielded


@inlined
def _apply_later_cues(
    span: Record, nearest: int, shielded: int, tokens: np.ndarray, hits: np.ndarray, cause: np.ndarray
) -> None:
    ended, blocked, cue_first = shielded, 0, 0
    for number in range(nearest, len(hits)):
        hit = hits[number]
        if hit.first > span.last + LONGEST_BACKWARD_SCOPE:
            break
        if hit.first <= span.last:
            continue  # a cue inside a span is part of what the span names: "migraine without aura"
        if hit.first != cue_first:
            blocked, cue_first = ended, hit.first
        if hit.scope_first <= span.last:
            _fire(cause, hit.effects & ~blocked, tokens[hit.first].start, tokens[hit.last].end)
            _undo(cause, hit.shields)
        ended |= hit.ends


@inlined
def _undo(cause: np.ndarray, effects: int) -> None:
    for effect in range(_N_EFFECTS):
        if effects >> effect & 1:
            cause[effect, 0] = cause[effect, 1] = 0


@inlined
def _fire(cause: np.ndarray, effects: int, start: int, end: int) -> None:
    """The nearest cue of each effect is the one that is kept."""
    for effect in range(_N_EFFECTS):
        if effects >> effect & 1 and cause[effect, 1] == 0:
            cause[effect, 0], cause[effect, 1] = start, end


@inlined
def _settle(cause: np.ndarray, is_drug: bool, section: int) -> None:
    """Effects that change one another."""
    if cause[ALLERGY, 1]:
        # The patient does not take a drug that they are allergic to, and the reaction is past.
        if is_drug:
            _fire(cause, 1 << HYPOTHETICAL, cause[ALLERGY, 0], cause[ALLERGY, 1])
        elif section == ALLERGIES:
            _fire(cause, 1 << HISTORICAL, cause[ALLERGY, 0], cause[ALLERGY, 1])
    if cause[NEGATED, 1]:
        _undo(cause, 1 << UNCERTAIN)  # "nothing to suggest pneumonia" is a plain no
