"""Tests of a 2x2 table, given as the cases with both concepts, with the subject, with the object, and in all."""

import math

import numpy as np
import pyarrow as pa

from etl.kernel import inlined, kernel


def chi_square(*counts: pa.Array) -> pa.Array:
    """Null where there is no test: a concept is in no case, or in every case."""
    return _with_nulls(_chi_square(*_as_floats(counts)))


def volume_epsilon(*counts: pa.Array) -> pa.Array:
    """The share of all tables with these row totals whose chi-square is no larger.

    Such tables fill the unit square, and those within the observed chi-square fill an ellipse that the square
    clips. This is its area in closed form.
    """
    both, subject, other, total = _as_floats(counts)
    with np.errstate(all="ignore"):
        share = subject / total
        k = np.sqrt(_chi_square(both, subject, other, total) / (total * share * (1 - share)))
        low = (k * share) ** 2 / (1 + (k * share) ** 2)
        high = 1 / (1 + (k * (1 - share)) ** 2)
        corners = low**2 / share + (1 - high) ** 2 / (1 - share)
        return _with_nulls(np.clip(corners + 2 * k * (_area_below(high) - _area_below(low)), 0, 1))


def fisher_p(*counts: pa.Array) -> pa.Array:
    """Fisher's exact test, one-sided: the chance of this many cases with both, or more."""
    both, subject, other, total = _as_floats(counts)
    p_values = np.empty(len(both))
    _upper_tails(both, subject, other, total, p_values)
    return _with_nulls(p_values)


def q_values(p_values: pa.ListArray, n_tests: pa.Array) -> pa.Array:
    """Benjamini and Hochberg's correction of each list. Tests that are not in the list count as p = 1."""
    corrected: list[np.ndarray | None] = []
    for listed, total in zip(p_values, n_tests.to_pylist(), strict=True):
        if not listed.is_valid or total is None:
            corrected.append(None)
            continue
        p = listed.values.fill_null(1.0).to_numpy()
        order = np.argsort(p)
        scaled = p[order] * max(total, len(p)) / np.arange(1, len(p) + 1)
        q = np.empty(len(p))
        q[order] = np.minimum(np.minimum.accumulate(scaled[::-1])[::-1], 1)
        corrected.append(q)
    return pa.array(corrected, pa.list_(pa.float64()))


def _as_floats(counts: tuple[pa.Array, ...]) -> list[np.ndarray]:
    """Floats, because the products overflow 64-bit integers. Counts that make no table become NaN."""
    both, subject, other, total = (np.array(count.to_numpy(zero_copy_only=False), float) for count in counts)
    is_table = (both >= 0) & (both <= subject) & (both <= other) & (subject + other - both <= total)
    both[~is_table] = np.nan
    return [both, subject, other, total]


def _with_nulls(values: np.ndarray) -> pa.Array:
    return pa.array(values, mask=~np.isfinite(values))


def _chi_square(both: np.ndarray, subject: np.ndarray, other: np.ndarray, total: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        return total * (both * total - subject * other) ** 2 / (subject * other * (total - subject) * (total - other))


def _area_below(p: np.ndarray) -> np.ndarray:
    return (2 * p - 1) * np.sqrt(p * (1 - p)) / 4 + np.arcsin(2 * p - 1) / 8


@inlined
def _log_choose(n: float, k: float) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


@kernel
def _upper_tails(
    boths: np.ndarray, subjects: np.ndarray, others: np.ndarray, totals: np.ndarray, tails: np.ndarray
) -> None:
    """Sums away from the mean, where the terms shrink fast. scipy.stats takes longer to import than this to run."""
    for row in range(len(tails)):
        both, subject, other, total = boths[row], subjects[row], others[row], totals[row]
        rest = total - subject - other
        if not both > max(0.0, -rest):
            tails[row] = np.nan if np.isnan(both) else 1.0
            continue
        is_upper = both * total > subject * other
        k = both if is_upper else both - 1
        term = math.exp(_log_choose(subject, k) + _log_choose(total - subject, other - k) - _log_choose(total, other))
        tail = 0.0
        while term > tail * 1e-17:
            tail += term
            if is_upper:
                term *= (subject - k) * (other - k) / ((k + 1) * (rest + k + 1))
                k += 1
            else:
                term *= k * (rest + k) / ((subject - k + 1) * (other - k + 1))
                k -= 1
        tails[row] = tail if is_upper else 1 - tail
