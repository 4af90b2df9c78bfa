"""The four abbreviation detectors of Xu 2007. Each judges a distinct word, without its context."""

import json
from collections.abc import Container
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from etl.errors import EtlError
from etl.model_files import english_counts
from etl.paths import MODELS
from etl.text.spelling import stem

SHIPPED_TREES = MODELS / "abbreviations" / "trees.json"

FORMATION_FEATURES = (
    "length",
    "has_period",
    "has_separator",
    "has_digit",
    "starts_with_letter",
    "n_capitals",
    "is_all_capitals",
    "has_only_first_capital",
    "has_inner_capital",
    "vowel_share",
)
TREE_FEATURES = {
    "dt1": (*FORMATION_FEATURES, "frequency"),
    "dt2": (*FORMATION_FEATURES, "frequency", "is_english", "is_medical"),
}

_SHORT = 6  # the paper's rules look at words of fewer characters


def read_trees(path: Path | None = None) -> dict[str, Any]:
    """A tree is {"is_abbreviation": bool}, or {"feature", "threshold", "at_most": tree, "above": tree}."""
    try:
        trees = json.loads((path or SHIPPED_TREES).read_bytes())
        return {name: _checked(trees[name], features) for name, features in TREE_FEATURES.items()}
    except (ValueError, KeyError, TypeError, RecursionError):
        raise EtlError(f"{path} holds no trees. Set abbreviations.trees_file to a file from `etl train`.") from None


def _checked(tree: dict[str, Any], features: tuple[str, ...]) -> dict[str, Any]:
    if "feature" not in tree:
        return {"is_abbreviation": bool(tree["is_abbreviation"])}
    if tree["feature"] not in features:
        raise KeyError(tree["feature"])
    branches = {side: _checked(tree[side], features) for side in ("at_most", "above")}
    return {"feature": tree["feature"], "threshold": float(tree["threshold"]), **branches}


class Detectors:
    def __init__(self, medical_stems: Container[str], trees: dict[str, Any]) -> None:
        self._medical_stems = medical_stems
        self._trees = trees

    def features(self, word: str, frequency: float | None) -> dict[str, Any]:
        """`frequency` is the word's occurrences per note."""
        n_capitals = sum(map(str.isupper, word))
        return {
            "length": len(word),
            "has_period": "." in word,
            "has_separator": any(mark in word for mark in "-/&"),
            "has_digit": any(map(str.isdigit, word)),
            "starts_with_letter": word[:1].isalpha(),
            "n_capitals": n_capitals,
            "is_all_capitals": word.isupper(),
            "has_only_first_capital": n_capitals == 1 and word[:1].isupper(),
            "has_inner_capital": any(map(str.isupper, word[1:])),
            "vowel_share": sum(letter in "aeiou" for letter in word.lower()) / max(len(word), 1),
            "frequency": frequency,
            "is_english": word.lower() in english_counts(),
            # As in the paper, the medical list is meant to hold no abbreviations, so short entries are out.
            "is_medical": len(word) > 3 and word.isalpha() and stem(word) in self._medical_stems,
        }

    def accepts(self, detector: str, word: str, frequency: float | None = None) -> bool:
        """With no frequency: whether any frequency could make it an abbreviation."""
        features = self.features(word, frequency)
        is_listed = features["is_english"] or features["is_medical"]
        if detector == "baseline":
            return not is_listed
        if detector != "rules":
            return _decides(self._trees[detector], features)
        if features["has_period"] or features["has_separator"]:
            return True
        # The paper excuses a first capital after a period. Without context, a listed word stands for that.
        return len(word) < _SHORT and (features["has_digit"] or features["has_inner_capital"] or not is_listed)

    def is_abbreviation(self, words: pa.Array, frequencies: pa.Array, detectors: pa.Array) -> pa.Array:
        """Null for a name that is not one of the four detectors."""
        rows = zip(detectors.to_pylist(), words.to_pylist(), frequencies.to_pylist(), strict=True)
        return pa.array(
            [self.accepts(*row) if row[0] in ("baseline", "rules", *self._trees) and row[1] else None for row in rows],
            pa.bool_(),
        )


def _decides(tree: dict[str, Any], features: dict[str, Any]) -> bool:
    if "feature" not in tree:
        return tree["is_abbreviation"]
    value = features[tree["feature"]]
    if value is None:
        return _decides(tree["at_most"], features) or _decides(tree["above"], features)
    # scikit-learn compares in single precision.
    return _decides(tree["at_most" if np.float32(value) <= tree["threshold"] else "above"], features)
