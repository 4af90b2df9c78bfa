"""Writes the senses that follow a pattern, such as 3/7, q4h and G2P1: `python -m scripts.abbreviation_patterns`."""

from collections.abc import Iterator
from itertools import pairwise, product

from etl.paths import MODELS

PATTERNS = MODELS / "abbreviations" / "senses" / "patterns.tsv"

Row = tuple[str, str, int, str, str]

_NUMBERS = (  # noqa: SIM905
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen twenty"
).split()
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth".split()  # noqa: SIM905
_OF_DURATION = ">hx|>history|>ago!|>of|>prior|>course|>post|>time|<for|<in|<past|<last|<x|<over|<approx|<next|@british!"
_OF_DATE = "<on!|<dated!|<from|<since|<until|<of|>at|>am|>pm|>nodes!|>lymph!|<va!|acuity!|vision|eye|score|nodes"


def _counted(number: int, unit: str) -> tuple[str, str]:
    """In words, and in digits."""
    unit += "s" * (number != 1)
    return f"{_NUMBERS[number] if number < len(_NUMBERS) else number} {unit}", f"{number} {unit}"


def _durations() -> Iterator[Row]:
    for number, (whole, unit) in product(range(1, 19), ((7, "day"), (12, "month"), (52, "week"))):
        sense, also = _counted(number, unit)
        could_be_date = whole != 52
        yield f"{number}/{whole}", sense, 10 if could_be_date else 100, _OF_DURATION * could_be_date, also
        if could_be_date:
            yield f"{number}/{whole}", "-", 90, _OF_DATE, ""
    for weeks in range(5, 43):
        yield f"{weeks}/40", f"{weeks} weeks gestation", 10, "<at|>gestation!|>pregnant!|pregnancy|born|@british!", ""
        yield f"{weeks}/40", "-", 90, "acuity!|vision!|eye!|od|os|score|pressure|mg", ""


def _intervals() -> Iterator[Row]:
    for units, unit, numbers in (
        (("h", "hr", "hrs", "hours"), "hour", (1, 2, 3, 4, 6, 8, 12, 24, 36, 48, 72)),
        (("min",), "minute", (2, 3, 5, 10, 15, 20, 30)),
        (("d",), "day", (2, 3, 7, 14, 21, 28)),
        (("w", "wk", "wks"), "week", (2, 3, 4, 6, 8, 12)),
        (("mo",), "month", (2, 3, 6)),
    ):
        for number, short in product(numbers, units):
            in_words, in_digits = _counted(number, unit)
            yield f"q{number}{short}", f"every {in_digits if number > 1 else unit}", 100, "", f"every {in_words}"
    for (low, high), short in product(((1, 2), (2, 3), (2, 4), (3, 4), (4, 6), (6, 8), (8, 12)), ("h", "hr", "hrs")):
        yield f"q{low}-{high}{short}", f"every {low} to {high} hours", 100, "", ""


def _pregnancies() -> Iterator[Row]:
    for gravida in range(11):
        for para in range(gravida + 1):
            yield f"G{gravida}P{para}", f"gravida {gravida} para {para}", 100, "", ""


def _stages() -> Iterator[Row]:
    for tumor, node, spread in product(("is", "1", "1a", "1b", "1c", "2", "2a", "2b", "3", "3a", "4"), "0123X", "01X"):
        stage = f"tumor stage {tumor}, node stage {node}, metastasis stage {spread}"
        yield f"T{tumor}N{node}M{spread}", stage, 100, "", ""


def _spinal_levels() -> Iterator[Row]:
    regions = (("C", "cervical", 7), ("T", "thoracic", 12), ("L", "lumbar", 5), ("S", "sacral", 1))
    vertebrae = [(letter, number, name) for letter, name, count in regions for number in range(1, count + 1)]
    for (letter, number, name), (next_letter, next_number, next_name) in pairwise(vertebrae):
        upper = _ORDINALS[number - 1] + f" {name}" * (name != next_name)
        sense = f"{upper} and {_ORDINALS[next_number - 1]} {next_name} vertebrae"
        # In L4-L5 each vertebra is an abbreviation of its own.
        yield f"{letter}{number}-{next_letter}{next_number}", sense, 100, "=parts", ""
        yield f"{letter}{number}{next_letter}{next_number}", sense, 100, "", ""
        if letter == next_letter:
            yield f"{letter}{number}-{next_number}", sense, 100, "", ""


def table() -> str:
    rows = [*_durations(), *_intervals(), *_pregnancies(), *_stages(), *_spinal_levels()]
    lines = ["\t".join(map(str, row)) for row in [("abbreviation", "sense", "weight", "clues", "also"), *rows]]
    return "\n".join(["# Written by scripts/abbreviation_patterns.py.", *lines, ""])


if __name__ == "__main__":
    PATTERNS.write_text(table(), encoding="utf-8", newline="\n")
