"""The Arrow functions that SQL can call, in a build and in `etl sql`, on DuckDB and on Spark.

Each is imported on its first call, so a query that needs none starts quickly.
"""

import importlib
import re
from typing import Any, NamedTuple

from etl.database import Database
from etl.settings import FLAGS

# The patterns of adjust_causes are this many 64-bit words, leaving the sign bits alone.
PATTERN_WORDS = 4
PATTERN_BITS = 63


class Function(NamedTuple):
    place: str  # module:name, or :method for a method of the `Site`
    takes: tuple[str, ...]
    gives: str


_TABLE = ("BIGINT",) * 4
_SPAN = "start_char INTEGER, end_char INTEGER"
_FLAGS = ", ".join(f"is_{flag} BOOLEAN" for flag in FLAGS)
_PATTERN = ", ".join(f"bits_{word} BIGINT" for word in range(PATTERN_WORDS))

FUNCTIONS = {
    "chi_square": Function("etl.stats.contingency:chi_square", _TABLE, "DOUBLE"),
    "volume_epsilon": Function("etl.stats.contingency:volume_epsilon", _TABLE, "DOUBLE"),
    "fisher_p": Function("etl.stats.contingency:fisher_p", _TABLE, "DOUBLE"),
    "q_values": Function("etl.stats.contingency:q_values", ("DOUBLE[]", "BIGINT"), "DOUBLE[]"),
    "volume_cutoff": Function("etl.stats.cutoff:volume_cutoff", ("DOUBLE[]",), "DOUBLE"),
    "adjust_causes": Function(
        "etl.stats.adjustment:adjust_causes",
        (
            f"STRUCT({_PATTERN}, n_cases BIGINT)[]",
            "STRUCT(cause_number BIGINT, n_cases BIGINT)[]",
            "BIGINT",
            "BIGINT",
        ),
        "STRUCT(cause_number BIGINT, adjusted_share DOUBLE, evidence DOUBLE, rival_number BIGINT)[]",
    ),
    "letters_fit": Function("etl.text.definitions:letters_fit", ("VARCHAR", "VARCHAR"), "BOOLEAN"),
    "wording_key": Function("etl.text.spelling:wording_keys", ("VARCHAR",), "VARCHAR"),
    "is_abbreviation": Function(":is_abbreviation", ("VARCHAR", "DOUBLE", "VARCHAR"), "BOOLEAN"),
    "judge_spans": Function(
        ":judge_spans",
        ("VARCHAR", f"STRUCT({_SPAN})[]"),
        f"STRUCT({_SPAN}, text VARCHAR, section VARCHAR, {_FLAGS}, cue VARCHAR)[]",
    ),
}


def called_in(sql: str) -> set[str]:
    return {name for name in FUNCTIONS if re.search(rf"\b{name}\s*\(", sql, re.IGNORECASE)}


def need_site(names: set[str]) -> bool:
    return any(FUNCTIONS[name].place.startswith(":") for name in names)


def call(name: str, site: Any, *arrays: Any) -> Any:
    """`site` is the `etl.text.site.Site`, for the functions that depend on a warehouse's vocabulary."""
    module, attribute = FUNCTIONS[name].place.split(":")
    function = getattr(importlib.import_module(module) if module else site, attribute)
    return function(*(array.combine_chunks() if hasattr(array, "chunks") else array for array in arrays))


def register(database: Database, name: str, site: Any) -> None:
    function = FUNCTIONS[name]
    database.add_function(name, lambda *arrays: call(name, site, *arrays), function.takes, function.gives)
