"""The sample of Wang 2008 for raters: a few diseases from each frequency stratum, with their selected symptoms."""

import random
from pathlib import Path

from etl.database import Database
from etl.errors import EtlError
from etl.output.page import Page, Table

# First and last rank by number of cases.
STRATA = {1: (1, 20), 2: (40, 60), 3: (90, 110), 4: (140, 160)}


def selected_symptoms(database: Database) -> dict[str, list[str]]:
    """By disease, in alphabetical order, so that raters cannot tell our rank."""
    query = "SELECT disease, list(DISTINCT symptom ORDER BY symptom) FROM disease_symptoms GROUP BY disease"
    return dict(database.rows(query))


def write_sample(database: Database, out: Path, *, seed: int, per_stratum: int) -> Page:
    diseases = database.rows(
        """
        SELECT name
        FROM concept_counts JOIN all_concepts USING (concept_key)
        WHERE relation = 'disease_symptom' AND group_name = '' AND role = 'subject'
        GROUP BY name
        ORDER BY max(n_cases) DESC, name
        """
    )
    if not diseases:
        raise EtlError("No disease was counted, so there is nothing to rate. Load more notes and run `etl build`.")
    symptoms = selected_symptoms(database)
    chance = random.Random(seed)
    rows: list[tuple[int, str, str, str]] = []
    strata = []
    for stratum, (first, last) in STRATA.items():
        members = [name for (name,) in diseases[first - 1 : last]]
        drawn = sorted(chance.sample(members, min(per_stratum, len(members))))
        # The empty row is for a symptom that we missed, and keeps a disease with no pair in the sample.
        rows += ((stratum, disease, symptom, "") for disease in drawn for symptom in [*symptoms.get(disease, []), ""])
        strata.append((stratum, f"{first}-{last}", len(drawn), sum(len(symptoms.get(name, [])) for name in drawn)))
    _write_new(out, Table(["stratum", "disease", "symptom", "rating"], rows).to_csv().encode("utf-8-sig"))

    page = Page([Table(["stratum", "ranks", "diseases", "pairs"], strata, f"Sample in {out}, seed {seed}")])
    if short := [str(stratum) for stratum, (_, last) in STRATA.items() if len(diseases) < last]:
        page.add(f"With only {len(diseases)} diseases, these strata are short or empty: {', '.join(short)}.")
    page.add(
        "Give each rater a copy. They rate each pair direct, close, remote, vague or none, and add a row for each\n"
        "symptom that is missing. Then: etl evaluate ratings FILE... --tie-breaker FILE"
    )
    return page


def _write_new(path: Path, content: bytes) -> None:
    if path.exists() and path.read_bytes() != content:
        raise EtlError(f"{path} exists and may hold a rater's answers. Move it, or pass another --out.")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
