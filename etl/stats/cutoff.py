"""The cut-off of the volume test, for one disease at a time."""

from itertools import pairwise

import numpy as np
import pyarrow as pa

from etl.kernel import kernel

_FEWEST_POINTS = 3
_TOLERANCE = 0.1
# Where chance pairs are too rare to be seen twice, the points hold no line of them, and the rule would cut
# through real pairs. A table further from independence than half of all tables is past any such line.
_HIGHEST = 0.5


def volume_cutoff(epsilons: pa.ListArray) -> pa.Array:
    """For each list, the largest epsilon that still lies on the line of unassociated pairs.

    Sorted upward, their rank against their epsilon is a line through the origin. Among the prefixes that hold
    half the points or more, this takes the longest whose adjusted R-squared is close to the best. With too few
    points to draw a line, the cut-off is 0.
    """
    values, bounds = np.array(epsilons.values.to_numpy(zero_copy_only=False), float), epsilons.offsets.to_numpy()
    for start, end in pairwise(bounds.tolist()):
        values[start:end].sort()  # nulls go last
    cutoffs = np.zeros(len(epsilons))
    _find_cutoffs(values, bounds.astype(np.int64), np.empty(len(values)), cutoffs)
    return pa.array(cutoffs, mask=epsilons.is_null().to_numpy(zero_copy_only=False))


@kernel
def _find_cutoffs(values: np.ndarray, bounds: np.ndarray, fits: np.ndarray, cutoffs: np.ndarray) -> None:
    """`fits` is room for the adjusted R-squared of each prefix."""
    for row in range(len(cutoffs)):
        x = values[bounds[row] : bounds[row + 1]]
        count = len(x)
        while count and np.isnan(x[count - 1]):
            count -= 1
        if count < _FEWEST_POINTS:
            continue
        products = x_squares = rank_squares = 0.0
        best = -np.inf
        for rank in range(1, count + 1):
            products += x[rank - 1] * rank
            x_squares += x[rank - 1] ** 2
            rank_squares += rank**2
            if 2 * rank >= count:
                r_squared = products**2 / max(x_squares * rank_squares, 1e-300)
                fits[rank - 1] = 1 - (1 - r_squared) * rank / (rank - 1)
                best = max(best, fits[rank - 1])
        last_on_line = count - 1
        while 2 * last_on_line >= count and fits[last_on_line] < best - _TOLERANCE:
            last_on_line -= 1
        cutoffs[row] = min(x[last_on_line], _HIGHEST)
