"""From what a user types to a concept or an abbreviation."""

from typing import Any

from etl.database import Database, literal
from etl.errors import EtlError

Concept = dict[str, Any]


def find_concept(database: Database, typed: str) -> Concept | None:
    """By id, CUI, name, synonym or abbreviation. `counted_key` is what it is counted as; None if it is vague."""
    key = _exact_key(database, typed)
    if key is None:
        senses = [sense for sense, _, _ in find_senses(database, typed)]
        key = next((key for sense in senses[:3] if (key := _exact_key(database, sense)) is not None), None)
    if key is None:
        key = _loose_key(database, typed)
    if key is None:
        return None
    return database.records(
        f"""
        SELECT own.concept_id, own.name, own.category, own.cui, counted_key,
            counted.concept_id AS counted_id, counted.name AS counted_name
        FROM all_concepts AS own
        JOIN concept_rollups USING (concept_key)
        LEFT JOIN all_concepts AS counted ON counted.concept_key = counted_key
        WHERE own.concept_key = {key}
        """
    )[0]


def find_senses(database: Database, typed: str) -> list[tuple[str, int, str]]:
    """An abbreviation's senses with their counts and sources, the most used first."""
    form = literal(typed.strip().lower().replace(".", ""))
    return database.rows(
        f"""
        SELECT sense, sense_inventory.n_occurrences, sources
        FROM sense_inventory JOIN seen_forms USING (abbreviation)
        WHERE form = {form}
        ORDER BY 2 DESC, sense
        """
    ) or database.rows(
        f"""
        SELECT sense, 0, string_agg(DISTINCT source, ', ' ORDER BY source)
        FROM listed_senses
        WHERE form = {form} AND sense <> '-'
        GROUP BY sense
        ORDER BY min(source_rank), max(weight) DESC, sense
        """
    )


def not_found(database: Database, typed: str) -> EtlError:
    near = database.rows(
        """
        WITH scored AS (
            SELECT term, concept_id, jaro_winkler_similarity(lower(term), lower($1)) AS likeness
            FROM vocabulary_terms
            WHERE likeness > 0.85 OR contains(lower(term), lower($1))
        )
        SELECT arg_max(term, likeness)
        FROM scored
        GROUP BY concept_id
        ORDER BY max(likeness) + 0.03 * (concept_id IN (SELECT concept_id FROM filter_counts))::INT DESC, 1
        LIMIT 5
        """,
        [typed],
    )
    hint = f"Did you mean: {', '.join(term for (term,) in near)}?" if near else "Add it with `etl load terms`."
    return EtlError(f"No concept or abbreviation is called {typed!r}. {hint}")


def _exact_key(database: Database, typed: str) -> int | None:
    given = literal(typed.strip().lower())
    return database.value(
        f"""
        SELECT concept_key FROM (
            SELECT concept_key, concept_id, 0 AS preference FROM vocabulary_terms WHERE lower(term) = {given}
            UNION ALL
            SELECT concept_key, concept_id, 1 FROM all_concepts
            WHERE {given} IN (lower(concept_id), lower(name), lower(cui))
        )
        ORDER BY preference, concept_id
        LIMIT 1
        """
    )


def _loose_key(database: Database, typed: str) -> int | None:
    """Allows for plurals, hyphens and British spelling, by the vocabulary's own rule."""
    from etl.build.templates import macros

    key = macros(database.settings).name_key(literal(typed))
    return database.value(f"SELECT min(concept_key) FROM vocabulary_terms WHERE term_key = {key}")
