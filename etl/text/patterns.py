"""The shorthand of the cue and header files: `{no|without} {|any} sign of` stands for four phrases."""

import itertools
import math
import re

from etl.errors import EtlError

_MOST_PHRASES = 100_000


def expand_pattern(pattern: str) -> list[str]:
    choices = [part.split("|") for part in re.split(r"[{}]", pattern)]
    if math.prod(map(len, choices)) > _MOST_PHRASES:
        raise EtlError(f"A cue or header stands for more than {_MOST_PHRASES:,} phrases. Give it fewer choices.")
    return ["".join(parts) for parts in itertools.product(*choices)]
