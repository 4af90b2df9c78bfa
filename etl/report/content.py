"""The data that the report's script draws. Rows are lists and names are numbered, to keep the file small."""

from collections import defaultdict
from itertools import count
from typing import Any

from etl.database import Database
from etl.output.explain import example_lines
from etl.output.sharing import shareable

# Examples cost a query for each pair.
DISEASES_WITH_EXAMPLES = 30
PAIRS_WITH_EXAMPLES = 5
_CASES_PER_EXAMPLE = 2
# A plot keeps this many of its highest points, and about as many of the rest.
_PLOT_POINTS = 40
_SYNONYMS = 12

Disease = dict[str, Any]


def report_content(database: Database, *, min_cell: int, examples: bool) -> dict[str, Any]:
    pairs = f"""(
        FROM ({shareable(database, "associations", min_cell)})
        WHERE relation IN ('disease_symptom', 'disease_drug') AND rank IS NOT NULL
    )"""
    numbers: dict[str, int] = defaultdict(count().__next__)
    diseases = _diseases(database, pairs)
    _add_pairs(database, pairs, diseases, numbers)
    _add_plots(database, pairs, diseases, numbers)
    if examples:
        _add_examples(database, pairs, diseases, numbers)
    return {
        "diseases": list(diseases.values()),
        "names": list(numbers),
        "abbreviations": _abbreviations(database, min_cell),
    }


def _diseases(database: Database, pairs: str) -> dict[str, Disease]:
    """Those with a selected pair first, then the commonest."""
    rows = database.records(
        f"""
        WITH diseases AS (
            SELECT subject_id AS id, subject AS name, bool_or(is_selected) AS has_pairs,
                arg_max(n_subject, relation = 'disease_symptom') AS cases
            FROM {pairs}
            GROUP BY ALL
        ),
        synonyms AS (
            SELECT id, list(term ORDER BY length(term), term)[:{_SYNONYMS}] AS synonyms
            FROM (
                SELECT DISTINCT id, lower(term) AS term
                FROM diseases JOIN ({shareable(database, "concept_terms")}) ON concept_id = id
                WHERE lower(term) <> lower(name)
            )
            GROUP BY id
        )
        SELECT id, name, cases, coalesce(synonyms, []) AS synonyms
        FROM diseases LEFT JOIN synonyms USING (id)
        ORDER BY has_pairs DESC, cases DESC, name, id
        """
    )
    return {row["id"]: row | {"symptoms": [], "drugs": []} for row in rows}


def _add_pairs(database: Database, pairs: str, diseases: dict[str, Disease], numbers: dict[str, int]) -> None:
    rows = database.rows(
        f"""
        SELECT subject_id, relation, object, link, explained_by, n_both, n_subject, n_patients,
            round((n_object - n_both) / greatest(n_cases - n_subject, 1), 4),
            round(odds_ratio, 2), round(odds_ratio_low, 2), round(odds_ratio_high, 2)
        FROM {pairs}
        WHERE is_selected
        ORDER BY subject_id, relation, rank
        """
    )
    for disease_id, relation, name, link, explained_by, *figures in rows:
        through = numbers[explained_by] if link == "indirect" else None
        diseases[disease_id][relation.removeprefix("disease_") + "s"].append([numbers[name], through, *figures])


def _add_plots(database: Database, pairs: str, diseases: dict[str, Disease], numbers: dict[str, int]) -> None:
    """Points are ranked among the shared rows, so that a gap does not give a hidden one away."""
    rows = database.rows(
        f"""
        WITH points AS (
            SELECT subject_id, object, epsilon, volume_cutoff, passes_volume_cutoff,
                row_number() OVER (PARTITION BY subject_id ORDER BY epsilon, object_id) AS place,
                count(*) OVER disease AS n_points,
                count(*) FILTER (passes_volume_cutoff) OVER disease AS n_passing
            FROM {pairs}
            WHERE relation = 'disease_symptom'
            WINDOW disease AS (PARTITION BY subject_id)
        )
        SELECT subject_id, round(volume_cutoff, 4), n_points, n_passing, place, round(epsilon, 4), object
        FROM points
        WHERE place > n_points - {_PLOT_POINTS} OR (place - 1) % greatest(n_points // {_PLOT_POINTS}, 1) = 0
        ORDER BY subject_id, place
        """
    )
    for disease_id, cutoff, n_points, n_passing, place, epsilon, name in rows:
        empty = {"cutoff": cutoff, "total": n_points, "passing": n_passing, "points": []}
        diseases[disease_id].setdefault("plot", empty)["points"].append([place, epsilon, numbers[name]])


def _add_examples(database: Database, pairs: str, diseases: dict[str, Disease], numbers: dict[str, int]) -> None:
    leading = database.records(
        f"""
        SELECT relation, subject_id, object, subjects.concept_key AS subject_key, objects.concept_key AS object_key
        FROM {pairs}
        JOIN all_concepts AS subjects ON subjects.concept_id = subject_id
        JOIN all_concepts AS objects ON objects.concept_id = object_id
        WHERE is_selected AND relation = 'disease_symptom' AND list_contains($1, subject_id)
        QUALIFY row_number() OVER (PARTITION BY subject_id ORDER BY rank) <= {PAIRS_WITH_EXAMPLES}
        ORDER BY subject_id, rank
        """,
        [[key for key, disease in diseases.items() if disease["symptoms"]][:DISEASES_WITH_EXAMPLES]],
    )
    for pair in leading:
        if lines := example_lines(database, pair, _CASES_PER_EXAMPLE):
            diseases[pair["subject_id"]].setdefault("examples", []).append([numbers[pair["object"]], lines])


def _abbreviations(database: Database, min_cell: int) -> list[tuple[Any, ...]]:
    return database.rows(
        f"""
        WITH senses AS (
            SELECT abbreviation, list((sense, n_occurrences, sources) ORDER BY n_occurrences DESC, sense) AS senses
            FROM ({shareable(database, "sense_inventory", min_cell)})
            GROUP BY abbreviation
        )
        SELECT abbreviation, n_occurrences, n_notes, coalesce(senses, [])
        FROM ({shareable(database, "abbreviations", min_cell)}) LEFT JOIN senses USING (abbreviation)
        ORDER BY n_occurrences DESC, abbreviation
        """
    )
