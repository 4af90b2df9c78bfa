"""Which of an object's candidate causes still matter once the others are allowed for.

The model is a noisy-OR: a case lacks the object with probability exp(-sum of the rates of its causes), one
cause being a leak that every case has. Cases without the object enter its likelihood only through each
cause's count, so the fit needs the cause patterns of just the cases with the object.
"""

import math
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from etl.functions import PATTERN_BITS, PATTERN_WORDS
from etl.kernel import inlined, kernel

# The likelihood-ratio statistic that a cause needs to stay in the model: chi-square at p = 0.001.
_LEAST_EVIDENCE = 10.8
# Or at p = 0.05, if adjusting leaves it most of its rate. In a small corpus real causes get no further.
_SOME_EVIDENCE = 3.84
_INTACT = 0.6
# A cause that keeps less of its unadjusted rate is mostly a stand-in for others, however sure the remainder is.
_LEAST_KEPT = 0.35
# The part of a pair's excess cases that other causes must account for, for the pair to be indirect.
_LEAST_EXPLAINED = 0.4
# What the best of many companions may account for by luck. Chosen by reading explanations on public notes.
_LUCKY_CASES = 0.7
_MOST_SWEEPS = 25
_SETTLED = 0.01  # relative change of a rate


class _Model(NamedTuple):
    """Cause 0 is the leak. The other causes keep their order: likeliest first."""

    n_with: np.ndarray  # per pattern: its cases, all of which have the object
    totals: np.ndarray  # per pattern: the sum of its causes' rates
    cause_starts: np.ndarray  # the patterns of each cause
    patterns: np.ndarray
    pattern_starts: np.ndarray  # the causes of each pattern
    causes: np.ndarray
    n_cases: np.ndarray  # per cause
    n_without: np.ndarray  # per cause: its cases that lack the object
    rates: np.ndarray
    evidence: np.ndarray
    curvatures: np.ndarray
    attributed: np.ndarray  # per cause: the cases that it accounts for
    shared: np.ndarray  # scratch, per cause


def adjust_causes(patterns: pa.ListArray, causes: pa.ListArray, n_object: pa.Array, n_cases: pa.Array) -> pa.Array:
    """Per object, a list of cause_number, adjusted_share, evidence and rival_number (null if none explains it)."""
    pattern_rows, pattern_bounds = _unpacked(patterns)
    cause_rows, cause_bounds = _unpacked(causes)
    rates, evidence = np.empty(len(cause_rows)), np.empty(len(cause_rows))
    rivals = np.zeros(len(cause_rows), np.int64)
    numbers = np.arange(len(cause_rows)) - np.repeat(cause_bounds[:-1], np.diff(cause_bounds))
    for row, (n_with, n_all) in enumerate(zip(n_object.to_pylist(), n_cases.to_pylist(), strict=True)):
        own = slice(cause_bounds[row], cause_bounds[row + 1])
        model = _model(pattern_rows[pattern_bounds[row] : pattern_bounds[row + 1]], cause_rows[own], n_with, n_all)
        _fit(model, rivals[own])
        rates[own], evidence[own] = model.rates[1:], model.evidence[1:]
    adjusted = pa.StructArray.from_arrays(
        [
            numbers,
            np.round(-np.expm1(-rates), 4),
            np.round(evidence, 1),
            pa.array(rivals - 1, mask=rivals == 0),
        ],
        ["cause_number", "adjusted_share", "evidence", "rival_number"],
    )
    return pa.ListArray.from_arrays(cause_bounds, adjusted)


def _unpacked(lists: pa.ListArray) -> tuple[np.ndarray, np.ndarray]:
    """Lists of structs of whole numbers, as one matrix and the bounds of each list in it."""
    fields = [field.to_numpy() for field in lists.flatten().flatten()]
    bounds = lists.offsets.to_numpy()
    return np.column_stack(fields).astype(np.int64, copy=False), (bounds - bounds[0]).astype(np.int32)


def _model(patterns: np.ndarray, causes: np.ndarray, n_object: int, n_cases: int) -> _Model:
    # Sorted, so that sums come out the same whatever order the engine delivered.
    patterns = patterns[np.lexsort(patterns[:, : 1 + (len(causes) - 1) // PATTERN_BITS].T)]
    n_with = np.append(patterns[:, -1], n_object - patterns[:, -1].sum()).astype(float)  # last: no candidate
    n_causes = len(causes) + 1
    n_links = int(np.bitwise_count(patterns[:, :-1]).sum()) + len(n_with)
    model = _Model(
        n_with,
        np.zeros(len(n_with)),
        np.zeros(n_causes + 2, np.int64),
        np.empty(n_links, np.int32),
        np.zeros(len(n_with) + 1, np.int64),
        np.empty(n_links, np.int32),
        np.append(n_cases, causes[np.argsort(causes[:, 0]), 1]).astype(float),
        *np.zeros((6, n_causes)),
    )
    _index(model, patterns)
    return model


@kernel
def _index(model: _Model, patterns: np.ndarray) -> None:
    link = 0
    for pattern in range(len(model.n_with)):
        model.causes[link] = 0
        link += 1
        for word in range(PATTERN_WORDS if pattern < len(patterns) else 0):
            bits, cause = patterns[pattern, word], 1 + word * PATTERN_BITS
            while bits:
                if bits & 1:
                    model.causes[link] = cause
                    link += 1
                bits >>= 1
                cause += 1
        model.pattern_starts[pattern + 1] = link
    # A counting sort, from the causes of each pattern to the patterns of each cause.
    for cause in model.causes:
        model.cause_starts[cause + 2] += 1
    for cause in range(len(model.rates)):
        model.cause_starts[cause + 2] += model.cause_starts[cause + 1]
        model.n_without[cause] = model.n_cases[cause] + 0.5  # the half keeps a rate finite
    for pattern in range(len(model.n_with)):
        for cause in model.causes[model.pattern_starts[pattern] : model.pattern_starts[pattern + 1]]:
            model.patterns[model.cause_starts[cause + 1]] = pattern
            model.cause_starts[cause + 1] += 1
            model.n_without[cause] -= model.n_with[pattern]


@inlined
def _unadjusted_rate(model: _Model, cause: int) -> float:
    return math.log((model.n_cases[cause] + 1) / model.n_without[cause])


@inlined
def _unadjusted_excess(model: _Model, cause: int) -> float:
    return _unadjusted_rate(model, cause) - _unadjusted_rate(model, 0)


@kernel
def _fit(model: _Model, rivals: np.ndarray) -> None:
    """Fits every cause, then drops those that lack evidence, least likely first."""
    n_causes = len(model.rates)
    for cause in range(n_causes):
        _set_rate(model, cause, _unadjusted_rate(model, cause) / 2)
    _settle(model, True)
    for _ in range(2):
        for cause in range(n_causes - 1, 0, -1):
            if model.rates[cause] > 0:
                _drop_if_weak(model, cause)
        _settle(model, False)

    for pattern in range(len(model.n_with)):
        for cause in model.causes[model.pattern_starts[pattern] : model.pattern_starts[pattern + 1]]:
            model.attributed[cause] += model.n_with[pattern] * model.rates[cause] / model.totals[pattern]
    for cause in range(1, n_causes):
        if model.rates[cause] < _LEAST_KEPT * _unadjusted_excess(model, cause):
            rivals[cause - 1] = _rival(model, cause)


@inlined
def _set_rate(model: _Model, cause: int, rate: float) -> None:
    change = rate - model.rates[cause]
    if change != 0:
        for pattern in model.patterns[model.cause_starts[cause] : model.cause_starts[cause + 1]]:
            model.totals[pattern] += change
    model.rates[cause] = rate


@inlined
def _improve(model: _Model, cause: int) -> bool:
    """One Newton step on one rate. Says whether it moved."""
    slope, curvature = -model.n_without[cause], 1e-12
    for pattern in model.patterns[model.cause_starts[cause] : model.cause_starts[cause + 1]]:
        odds = 1 / math.expm1(model.totals[pattern])
        slope += model.n_with[pattern] * odds
        curvature += model.n_with[pattern] * odds * (1 + odds)
    model.curvatures[cause] = curvature
    old = model.rates[cause]
    # A step down overshoots, so it may take off only part of the rate; the leak never reaches 0.
    new = max(old + slope / curvature, old / 4, 1e-9 if cause == 0 else 0.0)
    if cause > 0 and slope < 0 and new < 0.05 * model.rates[0]:
        new = 0.0
    _set_rate(model, cause, new)
    return abs(new - old) > _SETTLED * (new + model.rates[0])


@inlined
def _settle(model: _Model, revives: bool) -> None:
    for _ in range(_MOST_SWEEPS):
        moved = False
        for cause in range(len(model.rates)):
            if revives or model.rates[cause] > 0:
                moved |= _improve(model, cause)
        if not moved:
            break


@inlined
def _drop_if_weak(model: _Model, cause: int) -> None:
    """The evidence is the likelihood lost without this cause, less what its closest companion would regain."""
    rate = model.rates[cause]
    loss = -rate * model.n_without[cause]
    model.shared[:] = 0
    for pattern in model.patterns[model.cause_starts[cause] : model.cause_starts[cause + 1]]:
        chance = -math.expm1(-model.totals[pattern])
        loss += model.n_with[pattern] * math.log(chance / -math.expm1(-max(model.totals[pattern] - rate, 1e-9)))
        for other in model.causes[model.pattern_starts[pattern] : model.pattern_starts[pattern + 1]]:
            model.shared[other] += model.n_with[pattern] * (1 - chance) / chance**2
    companion, overlap = 0, 0.0
    # The leak can take over nothing if the object never comes without a candidate.
    for other in range(0 if model.n_with[-1] > 0 else 1, len(model.rates)):
        squared_correlation = model.shared[other] ** 2 / (model.shared[cause] * model.curvatures[other] + 1e-12)
        if other != cause and model.rates[other] > 0 and squared_correlation > overlap:
            companion, overlap = other, min(squared_correlation, 1.0)
    model.evidence[cause] = max(2 * loss * (1 - overlap), 0.0)
    is_intact = rate >= _INTACT * _unadjusted_excess(model, cause)
    if model.evidence[cause] < (_SOME_EVIDENCE if is_intact else _LEAST_EVIDENCE):
        _set_rate(model, cause, 0.0)
        if overlap > 0.05:
            for _ in range(4):
                _improve(model, companion)


@inlined
def _rival(model: _Model, cause: int) -> int:
    """The cause that accounts for most of this one's excess cases; 0 if the others leave too much unexplained."""
    model.shared[:] = 0
    for pattern in model.patterns[model.cause_starts[cause] : model.cause_starts[cause + 1]]:
        for other in model.causes[model.pattern_starts[pattern] : model.pattern_starts[pattern + 1]]:
            model.shared[other] += model.n_with[pattern] * model.rates[other] / model.totals[pattern]
    share = model.n_cases[cause] / model.n_cases[0]
    rival, most, explained = 0, 0.0, 0.0
    for other in range(1, len(model.rates)):
        beyond_chance = model.shared[other] - share * model.attributed[other]
        if other != cause and beyond_chance > 0:
            explained += beyond_chance
            if beyond_chance > most:
                rival, most = other, beyond_chance
    excess = model.n_cases[cause] - model.n_without[cause] - share * (model.n_cases[0] - model.n_without[0])
    if model.evidence[cause] >= _SOME_EVIDENCE:
        # A small corpus has enough chance companions to explain anything between them.
        explained = most - _LUCKY_CASES
    return rival if explained >= _LEAST_EXPLAINED * excess else 0
