"""Precision and recall of the selected pairs, on simulated cases whose true links are known.

python -m tests.benchmarks.simulation [SEED]
"""

import itertools
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from etl import Warehouse
from etl.output.page import Table

N_CASES, N_DISEASES, N_SYMPTOMS, N_LINKS = 25_074, 150, 560, 12


def simulate(generator, n_companions, seed, n_cases=N_CASES):
    """Which cases have which diseases and symptoms, and which disease really brings which symptom."""
    random = np.random.default_rng(seed)
    prevalence = 0.12 / np.arange(1, N_DISEASES + 1) ** 0.75
    diseases = random.random((n_cases, N_DISEASES)) < prevalence
    # Diseases travel together: each brings along others in a part of its cases.
    for present in diseases.T.copy():
        for companion in random.choice(N_DISEASES, n_companions, replace=False):
            diseases[:, companion] |= present & (random.random(n_cases) < random.uniform(0.1, 0.4))

    popularity = 1 / np.arange(1, N_SYMPTOMS + 1) ** 0.7
    strengths = np.zeros((N_DISEASES, N_SYMPTOMS))
    for row in strengths:
        linked = random.choice(N_SYMPTOMS, N_LINKS, replace=False, p=popularity / popularity.sum())
        row[linked] = random.uniform(0.05, 0.6, N_LINKS)
    chances = GENERATORS[generator](diseases, strengths, 0.05 * popularity, random)
    return diseases, random.random(chances.shape) < chances, (strengths > 0) & (generator != "no links")


def noisy_or(diseases, strengths, background, random):
    return 1 - (1 - background) * np.exp(diseases @ np.log1p(-strengths))


def logistic(diseases, strengths, background, random):
    def logit(chance):
        return np.log(chance / (1 - chance))

    effects = logit(1 - (1 - strengths) * (1 - background)) - logit(background)
    return 1 / (1 + np.exp(-logit(background) - diseases @ effects))


def strongest_only(diseases, strengths, background, random):
    return np.array([np.maximum(background, strengths[present].max(axis=0, initial=0)) for present in diseases])


def uneven_notes(diseases, strengths, background, random):
    """Some notes record far more than others, and a tenth of the diseases go unrecorded."""
    thoroughness = random.gamma(2, 0.5, (len(diseases), 1))
    chances = 1 - (1 - noisy_or(diseases, strengths, background, random)) ** thoroughness
    diseases &= random.random(diseases.shape) > 0.1
    return chances


def no_links(diseases, strengths, background, random):
    return random.permutation(noisy_or(diseases, strengths, background, random))


GENERATORS = {
    "noisy-OR": noisy_or,
    "logistic": logistic,
    "strongest only": strongest_only,
    "uneven notes": uneven_notes,
    "no links": no_links,
}


def as_mentions(diseases, symptoms):
    """A plain table of NLP output. Every case gets a row, so that each is counted."""
    rows = [(str(case), "none", "drug") for case in range(len(diseases))]
    for category, present in (("disease", diseases), ("symptom", symptoms)):
        rows += [(str(case), f"{category}-{concept:03}", category) for case, concept in np.argwhere(present)]
    return pa.table(list(zip(*rows, strict=True)), names=["note_id", "concept_id", "category"])


def main(seed):
    rows = []
    for n_companions, generator in itertools.product((1, 2), GENERATORS):
        diseases, symptoms, links = simulate(generator, n_companions, seed)
        truth = {(f"disease-{d:03}", f"symptom-{s:03}") for d, s in np.argwhere(links)}
        with tempfile.TemporaryDirectory() as folder:
            pyarrow.parquet.write_table(as_mentions(diseases, symptoms), Path(folder, "mentions.parquet"))
            warehouse = Warehouse(Path(folder, "simulation.duckdb"))
            warehouse.load("nlp", Path(folder, "mentions.parquet"))
            warehouse.build()
            for selection in ("is_selected AND link = 'direct'", "passes_volume_cutoff"):
                pairs = "SELECT subject_id, object_id FROM associations WHERE relation = 'disease_symptom'"
                found = set(warehouse.sql(f"{pairs} AND {selection}").rows)
                right = len(found & truth)
                scores = (round(right / len(found), 3), round(right / len(truth), 3)) if truth else (None, None)
                rows.append((n_companions, generator, selection, len(found), *scores))
    print(Table(["companions", "generator", "selection", "pairs", "precision", "recall"], rows))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2008)
