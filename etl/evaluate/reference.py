"""Scores the disease-symptom pairs against tables of reference pairs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from etl.build.templates import macros
from etl.database import Database
from etl.errors import EtlError
from etl.evaluate.pair_files import ratio, read_pair_rows
from etl.output.page import Page, Table

_TOP = 5
# Each ranking's candidates and their order. Chi-square has no sign, so it must not see pairs that avoid each other.
_RANKINGS = {
    "rank": ("rank IS NOT NULL", "rank"),
    "chi_square": ("rank IS NOT NULL", "chi_square DESC"),
    "count": ("TRUE", "n_both DESC"),
}
_SELECTIONS = {
    "selected": "is_selected",
    "selected and direct": "is_selected AND link = 'direct'",
    "past the volume cut-off": "passes_volume_cutoff",
}


@dataclass(frozen=True)
class Hits:
    """Some of our pairs, and how many of them the reference lists."""

    n_pairs: int
    n_listed: int

    @property
    def share(self) -> float | None:
        return ratio(self.n_listed, self.n_pairs)


@dataclass(frozen=True)
class ReferenceScore:
    """All but the first two counts are over the diseases and symptoms that both sides know."""

    n_rows: int
    n_matched_rows: int
    n_diseases: int
    n_symptoms: int
    n_reference_pairs: int
    selections: dict[str, Hits]
    top_five: dict[str, Hits]  # by "rank", "chi_square" and "count"

    def __str__(self) -> str:
        coverage = [
            ("Reference pairs read", self.n_rows),
            ("with both names in the vocabulary", self.n_matched_rows),
            ("Diseases scored", self.n_diseases),
            ("Symptoms that both sides know", self.n_symptoms),
            ("Reference pairs between those", self.n_reference_pairs),
        ]
        page = Page([Table(["", "count"], coverage, "What both sides know")])
        if not self.n_diseases:
            return f"{page}\n\nNo disease could be scored. Lower --min-cases, or add the names with `etl load terms`."
        selections = [
            (name, hits.n_pairs, hits.n_listed, hits.share, ratio(hits.n_listed, self.n_reference_pairs))
            for name, hits in self.selections.items()
        ]
        top_five = [(name, hits.n_pairs, hits.n_listed, hits.share) for name, hits in self.top_five.items()]
        page.add(
            Table(["", "pairs", "listed", "precision", "recall"], selections, "Our pairs"),
            Table(["ordered by", "pairs", "listed", "share"], top_five, "Each disease's top five known symptoms"),
            "A reference is rarely complete, so a pair that it does not list may still be right.",
        )
        return str(page)


def score_reference(
    database: Database, paths: Sequence[Path], *, min_cases: int = 1, encoding: str = "utf-8"
) -> ReferenceScore:
    """Pools the files' pairs. Only diseases with `min_cases` cases or more are scored."""
    names = [row for path in paths for _, row in read_pair_rows(path, encoding) if row["symptom"]]
    if not names:
        raise EtlError("The reference has no pairs. Give a table with the columns disease and symptom.")
    with database.view_of("reference_rows", pa.Table.from_pylist(names)):
        counts = database.records(_query(database), [min_cases])[0]
    return ReferenceScore(
        selections={name: Hits(*counts.pop(name)) for name in _SELECTIONS},
        top_five={name: Hits(*counts.pop(name)) for name in _RANKINGS},
        **counts,
    )


def _query(database: Database) -> str:
    name_key = macros(database.settings).name_key
    places = ", ".join(
        f"{condition} AND row_number() OVER (PARTITION BY subject_id, {condition} ORDER BY {order}, object_id) "
        f"<= {_TOP} AS leads_{name}"
        for name, (condition, order) in _RANKINGS.items()
    )
    hits = ", ".join(
        f'[count(*) FILTER ({condition}), count(*) FILTER ({condition} AND is_listed)] AS "{name}"'
        for name, condition in (_SELECTIONS | {name: f"leads_{name}" for name in _RANKINGS}).items()
    )
    return f"""
        WITH given AS (SELECT DISTINCT disease, symptom FROM reference_rows),
        names AS (SELECT disease AS given_name FROM given UNION SELECT symptom FROM given),
        -- MeSH writes "Pain, Chest".
        spellings AS (
            SELECT given_name, {name_key("given_name")} AS term_key, 0 AS preference FROM names
            UNION ALL
            SELECT given_name, {name_key("array_to_string(list_reverse(string_split(given_name, ',')), ' ')")}, 1
            FROM names
        ),
        wordings AS (
            SELECT term_key, concept_key, 0 AS weakness FROM vocabulary_terms WHERE NOT is_absent
            UNION ALL
            SELECT name_key, concept_key, 1 FROM all_concepts
        ),
        meanings AS (
            SELECT given_name, arg_min(concept_key, (preference, weakness, concept_key)) AS concept_key
            FROM spellings JOIN wordings USING (term_key)
            GROUP BY given_name
        ),
        matched AS (
            SELECT given_name, counted.concept_id, counted.category, counts.n_cases
            FROM meanings
            JOIN concept_rollups USING (concept_key)
            JOIN all_concepts AS counted ON counted.concept_key = counted_key
            LEFT JOIN concept_counts AS counts
                ON counts.concept_key = counted_key
                AND relation = 'disease_symptom' AND group_name = '' AND role <> 'background'
        ),
        resolved AS (
            SELECT diseases.concept_id AS subject_id, diseases.n_cases AS n_subject,
                symptoms.concept_id AS object_id, symptoms.n_cases AS n_object
            FROM given
            LEFT JOIN matched AS diseases ON diseases.given_name = disease AND diseases.category = 'disease'
            JOIN matched AS symptoms ON symptoms.given_name = symptom AND symptoms.category = 'symptom'
        ),
        known_symptoms AS (SELECT DISTINCT object_id FROM resolved WHERE n_object > 0),
        listed AS (SELECT DISTINCT subject_id, object_id FROM resolved WHERE n_subject >= $1 AND n_object > 0),
        ours AS (
            SELECT *, (subject_id, object_id) IN (SELECT (subject_id, object_id) FROM listed) AS is_listed, {places}
            FROM associations
            SEMI JOIN listed USING (subject_id)
            SEMI JOIN known_symptoms USING (object_id)
            WHERE relation = 'disease_symptom'
        )
        SELECT
            (SELECT count(*) FROM given) AS n_rows,
            (SELECT count(subject_id) FROM resolved) AS n_matched_rows,
            (SELECT count(DISTINCT subject_id) FROM listed) AS n_diseases,
            (SELECT count(*) FROM known_symptoms) AS n_symptoms,
            (SELECT count(*) FROM listed) AS n_reference_pairs,
            {hits}
        FROM ours
    """
