"""Reads raters' files back, and scores the selected pairs against their combined verdict as Wang 2008 did."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import combinations
from pathlib import Path

from etl.database import Database
from etl.errors import EtlError
from etl.evaluate.pair_files import ratio, read_pair_rows, row_error
from etl.evaluate.sample import STRATA, selected_symptoms
from etl.output.lookup import find_concept
from etl.output.page import Page, Table

# Each rating, strongest first, and the paper's class that it belongs to.
CLASSES = {"direct": "direct", "close": "indirect", "remote": "indirect", "vague": "none", "none": "none"}

_COUNTED_AS_RIGHT = {"direct only": ("direct",), "with indirect": ("direct", "close", "remote")}

Pair = tuple[str, str]


@dataclass
class _Answers:
    """One rater's file."""

    ratings: dict[Pair, str] = field(default_factory=dict)
    strata: dict[str, str] = field(default_factory=dict)  # by disease; "" where the file gives none


def score_ratings(database: Database, paths: Sequence[Path], *, tie_breaker: str | None, encoding: str) -> Page:
    raters = _named(paths)
    decider = _tie_breaker(raters, tie_breaker)
    symptoms = selected_symptoms(database)
    counted_name = _namer(database, {*symptoms, *(name for names in symptoms.values() for name in names)})
    answers = {rater: _read_answers(path, encoding, counted_name) for rater, path in raters.items()}
    ratings = {rater: given.ratings for rater, given in answers.items()}
    strata: dict[str, str] = {}
    for given in answers.values():
        strata |= {disease: strata.get(disease) or stratum for disease, stratum in given.strata.items()}

    ours = {(disease, symptom) for disease in strata for symptom in symptoms.get(disease, [])}
    rated = {pair for given in ratings.values() for pair in given}
    votes = {pair: {rater: given[pair] for rater, given in ratings.items() if pair in given} for pair in rated}
    verdicts = {pair: verdict for pair in rated if (verdict := combined(votes[pair], decider))}

    page = Page([_accuracy(verdicts, ours, strata), _kinds([verdicts[pair] for pair in ours & verdicts.keys()])])
    if len(raters) > 1:
        page.add(_agreement(ratings), f"Raters were combined by majority, with ties broken by {decider}.")
    if n_unrated := len(ours - rated):
        page.add(f"Left out, as nobody rated them: {n_unrated} of the {len(ours)} pairs selected for these diseases.")
    if n_tied := len(rated) - len(verdicts):
        page.add(f"Left out, as the vote was tied and {decider} took neither side: {n_tied} of {len(rated)} pairs.")
    if rated <= ours:
        page.add("No rater added a pair that we missed, so recall says nothing.")
    return page


def combined(votes: Mapping[str, str], tie_breaker: str) -> str | None:
    """The majority's class first, so that close and remote do not split the vote for indirect; then its rating."""
    classes = _leaders({rater: CLASSES[rating] for rater, rating in votes.items()}, tie_breaker)
    if len(classes) > 1:
        return None
    within = {rater: rating for rater, rating in votes.items() if CLASSES[rating] in classes}
    return max(_leaders(within, tie_breaker), key=list(CLASSES).index)


def kappa(first: Sequence[str], second: Sequence[str]) -> float | None:
    """Cohen's. None where chance alone gives full agreement."""
    agreed = sum(one == other for one, other in zip(first, second, strict=True))
    by_chance = sum(count * second.count(label) for label, count in Counter(first).items())
    return ratio(agreed * len(first) - by_chance, len(first) ** 2 - by_chance)


def _leaders(votes: Mapping[str, str], tie_breaker: str) -> list[str]:
    counts = Counter(votes.values())
    leaders = [vote for vote, count in counts.items() if count == max(counts.values())]
    return [votes[tie_breaker]] if votes.get(tie_breaker) in leaders else leaders


def _named(paths: Sequence[Path]) -> dict[str, Path]:
    """A rater goes by the file's name, or by its path where names repeat."""
    if not paths or len({path.resolve() for path in paths}) < len(paths):
        raise EtlError("Give each rater's file, and give it once.")
    by_stem = {path.stem: path for path in paths}
    return by_stem if len(by_stem) == len(paths) else {str(path): path for path in paths}


def _tie_breaker(raters: Mapping[str, Path], named: str | None) -> str:
    for rater, path in raters.items():
        if named is None or named in (rater, path.name) or Path(named).resolve() == path.resolve():
            return rater
    raise EtlError(f"--tie-breaker must be one of the raters: {', '.join(raters)}.")


def _namer(database: Database, our_names: set[str]) -> Callable[[str], str | None]:
    """From a rater's wording to the name that it is counted under; None if no concept has that wording."""

    @cache
    def counted_name(typed: str) -> str | None:
        if typed in our_names:
            return typed
        concept = find_concept(database, typed)
        return None if concept is None else concept["counted_name"] or concept["name"]

    return counted_name


def _read_answers(path: Path, encoding: str, counted_name: Callable[[str], str | None]) -> _Answers:
    answers = _Answers()
    first_rows: dict[Pair, int] = {}
    for number, row in read_pair_rows(path, encoding, required=["rating"], optional=["stratum"]):
        disease, rating = counted_name(row["disease"]), row["rating"].lower()
        if disease is None:
            raise row_error(path, number, "its disease is not in the vocabulary; spell it as the sample does")
        stratum = row["stratum"].removesuffix(".0")
        if stratum not in ("", *map(str, STRATA)):
            raise row_error(path, number, f"its stratum is neither empty nor a number from 1 to {len(STRATA)}")
        answers.strata[disease] = answers.strata.get(disease) or stratum
        if not rating:
            continue
        if rating not in CLASSES:
            raise row_error(path, number, f"its rating is not one of {', '.join(CLASSES)}")
        if not row["symptom"]:
            raise row_error(path, number, "it has a rating but no symptom")
        # A symptom that the vocabulary lacks is still one that we missed.
        pair = (disease, counted_name(row["symptom"]) or " ".join(row["symptom"].casefold().split()))
        first_rows.setdefault(pair, number)
        if answers.ratings.setdefault(pair, rating) != rating:
            raise row_error(path, number, f"it counts as the same pair as row {first_rows[pair]}, with another rating")
    if not answers.ratings:
        raise EtlError(f"{path} has no ratings. Fill its rating column with: {', '.join(CLASSES)}.")
    return answers


def _accuracy(verdicts: Mapping[Pair, str], ours: set[Pair], strata: Mapping[str, str]) -> Table:
    groups = {"all": set(verdicts)} | {
        stratum: {pair for pair in verdicts if strata[pair[0]] == stratum}
        for stratum in sorted(set(strata.values()) - {""})
    }
    rows = []
    for counting, right_ratings in _COUNTED_AS_RIGHT.items():
        for stratum, pairs in groups.items():
            right = {pair for pair in pairs if verdicts[pair] in right_ratings}
            n_ours, n_found = len(pairs & ours), len(right & ours)
            shares = (ratio(n_found, n_ours), ratio(n_found, len(right)))
            rows.append((counting, stratum, n_ours, n_found, len(right) - n_found, *shares))
    columns = ["counting", "stratum", "pairs", "right", "missed", "precision", "recall"]
    return Table(columns, rows, "Precision and recall of the selected pairs")


def _kinds(verdicts: Sequence[str]) -> Table:
    rows = [(rating, verdicts.count(rating), ratio(verdicts.count(rating), len(verdicts))) for rating in CLASSES]
    return Table(["rating", "pairs", "share"], rows, "Ratings of the selected pairs")


def _agreement(ratings: Mapping[str, Mapping[Pair, str]]) -> Table:
    rows = []
    for raters in combinations(ratings, 2):
        shared = ratings[raters[0]].keys() & ratings[raters[1]].keys()
        given = [[ratings[rater][pair] for pair in shared] for rater in raters]
        classes = [[CLASSES[rating] for rating in answers] for answers in given]
        rows.append((*raters, len(shared), kappa(*classes), kappa(*given)))
    columns = ["rater", "other rater", "pairs", "kappa, 3 classes", "kappa, 5 ratings"]
    return Table(columns, rows, "Agreement on the pairs that both rated")
