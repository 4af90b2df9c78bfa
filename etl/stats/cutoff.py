"""The cut-off of the volume test, for one disease at a time."""

from itertools import pairwise

import numpy as np
import pyarrow as pa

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
    values, bounds = epsilons.values.to_numpy(zero_copy_only=False), epsilons.offsets.to_numpy()
    cutoffs = [_cutoff(values[start:end]) for start, end in pairwise(bounds)]
    return pa.array(cutoffs, pa.float64(), mask=epsilons.is_null().to_numpy(zero_copy_only=False))


def _cutoff(epsilons: np.ndarray) -> float:
    x = np.sort(epsilons[~np.isnan(epsilons)])
    if len(x) < _FEWEST_POINTS:
        return 0.0
    ranks = np.arange(1.0, len(x) + 1)
    r_squared = np.cumsum(x * ranks) ** 2 / np.maximum(np.cumsum(x * x) * np.cumsum(ranks * ranks), 1e-300)
    shortest = max(2, (len(x) + 1) // 2)
    adjusted = 1 - (1 - r_squared[shortest - 1 :]) * ranks[shortest - 1 :] / (ranks[shortest - 1 :] - 1)
    last_on_line = shortest - 1 + np.flatnonzero(adjusted >= adjusted.max() - _TOLERANCE)[-1]
    return min(float(x[last_on_line]), _HIGHEST)
