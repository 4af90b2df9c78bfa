"""`etl train`: fits the two decision trees of Xu 2007 to labelled notes."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sklearn.tree import DecisionTreeClassifier

from etl.api import Warehouse
from etl.errors import EtlError
from etl.evaluate.candidates import candidates
from etl.evaluate.scratch import unbuilt_site
from etl.progress import log
from etl.readers.abbreviation_labels import LabelledNote
from etl.text.detectors import TREE_FEATURES

# Entropy and pruning, as in the paper's C4.5.
_TREE_OPTIONS = {"criterion": "entropy", "min_samples_leaf": 5, "max_depth": 8, "ccp_alpha": 0.002, "random_state": 0}


def train(warehouse: Warehouse, notes: Sequence[LabelledNote], out: Path, recall_weight: float) -> None:
    if not 0 < recall_weight < math.inf:
        raise EtlError("--recall-weight must be above 0. Above 1 favours recall, and below 1 precision.")
    site = unbuilt_site(warehouse)
    words = candidates(warehouse, site, notes)
    answers = [bool(notes[word.note].overlapped(word.start, word.end)) for word in words]
    if len(set(answers)) < 2:
        raise EtlError("Training needs both abbreviations and ordinary words. Label whole notes.")
    features = [site.detectors.features(word.text, word.frequency) for word in words]
    trees = {}
    for name, columns in TREE_FEATURES.items():
        classifier = DecisionTreeClassifier(class_weight={False: 1, True: recall_weight}, **_TREE_OPTIONS)
        classifier.fit([[row[column] for column in columns] for row in features], answers)
        trees[name] = _as_json(classifier.tree_, 0, columns)
    try:
        out.write_text(json.dumps(trees, indent=1) + "\n", encoding="utf-8", newline="\n")
    except OSError as error:
        raise EtlError(f"{out} cannot be written: {error.strerror}. Pass another --out.") from None
    log.info("Trained on %s words of %s notes, %s of them abbreviations", len(words), len(notes), sum(answers))


def _as_json(tree: Any, node: int, columns: Sequence[str]) -> dict[str, Any]:
    if tree.children_left[node] < 0:
        return {"is_abbreviation": bool(tree.value[node][0].argmax())}
    at_most, above = (_as_json(tree, side[node], columns) for side in (tree.children_left, tree.children_right))
    if at_most == above:
        return above
    threshold = round(float(tree.threshold[node]), 9)
    return {"feature": columns[tree.feature[node]], "threshold": threshold, "at_most": at_most, "above": above}
