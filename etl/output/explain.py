"""`etl explain`: the numbers and sentences behind one pair."""

import re
from typing import Any

from etl.database import Database
from etl.errors import EtlError
from etl.output.lookup import Concept, find_concept, not_found
from etl.output.page import Page, Table, one_line
from etl.output.summary import FATES

_CONTEXT = 160  # characters each side of a mention, at most
_SENTENCE_END = re.compile(r"[.!?][\s,]+|\n\s*")
_STATISTICS = (
    "share odds_ratio odds_ratio_low odds_ratio_high chi_square epsilon volume_cutoff passes_volume_cutoff "
    "n_patients p_value q_value adjusted_share evidence score rank"
)


def explain(database: Database, typed_subject: str, typed_object: str, n_examples: int) -> Page:
    subject, other = _counted(database, typed_subject), _counted(database, typed_object)
    pairs = database.records(
        """
        FROM ranked_pairs
        WHERE group_name = '' AND (subject_key, object_key) IN (($1, $2), ($2, $1))
        ORDER BY subject_key <> $1, relation DESC
        """,
        [subject["counted_key"], other["counted_key"]],
    )
    page = Page()
    if pairs:
        pair = pairs[0]
        page.add(_verdict(pair), _two_by_two(pair))
        page.add(Table(["", "value"], [(name, pair[name]) for name in _STATISTICS.split()], "Statistics"))
    else:
        page.add(
            f"{subject['counted_name']} and {other['counted_name']} are not among the associations: too few "
            "patients have both after the filter, one only restates the other, or no relation joins their categories."
        )
    page.add(_filtered(database, subject, other))
    if pairs and n_examples:
        lines = example_lines(database, pairs[0], n_examples)
        page.add("\n  ".join(["Examples (patient data)", *lines]) if lines else "No note text is loaded for examples.")
    return page


def _counted(database: Database, typed: str) -> Concept:
    concept = find_concept(database, typed)
    if concept is None:
        raise not_found(database, typed)
    if concept["counted_key"] is None:
        raise EtlError(f"{concept['name']} is too vague to count. Name something more specific.")
    return concept


def _verdict(pair: dict[str, Any]) -> str:
    link = {"direct": "direct link", "indirect": f"indirect link, through {pair['explained_by']}"}
    outcome = "selected" if pair["is_selected"] else "not selected"
    return f"{pair['subject']} and {pair['object']}: {outcome}; {link.get(pair['link'], 'no more often than chance')}"


def _two_by_two(pair: dict[str, Any]) -> Table:
    both, subjects, objects, cases = (pair[name] for name in ("n_both", "n_subject", "n_object", "n_cases"))
    rows = [
        (pair["subject"], both, subjects - both, subjects),
        (f"no {pair['subject']}", objects - both, cases - subjects - objects + both, cases - subjects),
        ("all", objects, cases - objects, cases),
    ]
    return Table(["", pair["object"], f"no {pair['object']}", "all"], rows, "Cases")


def _filtered(database: Database, *concepts: Concept) -> Table:
    counts = [
        dict(database.rows("SELECT fate, n_mentions FROM filter_counts WHERE concept_id = ?", [concept["counted_id"]]))
        for concept in concepts
    ]
    rows = [(label, *(count.get(fate, 0) for count in counts)) for fate, label in FATES.items()]
    names = [concept["counted_name"] for concept in concepts]
    return Table(["", *names], [row for row in rows if any(row[1:])], "Mentions, by the filter that removed them")


def example_lines(database: Database, pair: dict[str, Any], limit: int) -> list[str]:
    """One sentence for each of the two concepts, from a few of the cases that have both."""
    # Notes that stay on a Spark cluster leave no per-note tables here.
    if not database.has_table("case_mentions"):
        return []
    rows = database.rows(
        f"""
        WITH cases AS (
            SELECT case_key
            FROM case_concepts
            WHERE group_name = '' AND in_{pair["relation"]} AND concept_key IN ($1, $2)
            GROUP BY case_key
            HAVING count(*) = 2
            ORDER BY case_key
            LIMIT $3
        ),
        chosen AS (
            SELECT case_key, counted_key, note_key, start_char, end_char, least(start_char, {_CONTEXT}) AS lead
            FROM case_mentions
            SEMI JOIN cases USING (case_key)
            JOIN concept_rollups USING (concept_key)
            WHERE group_name = '' AND counted_key IN ($1, $2) AND is_chosen AND start_char IS NOT NULL
            QUALIFY row_number() OVER (
                PARTITION BY case_key, counted_key
                ORDER BY is_negated, is_family, is_hypothetical, is_uncertain, is_historical, is_hospital_course,
                    note_key, start_char
            ) = 1
        )
        SELECT note_id, text[start_char - lead + 1 : start_char], text[start_char + 1 : end_char],
            text[end_char + 1 : end_char + {_CONTEXT}]
        FROM chosen JOIN notes USING (note_key)
        ORDER BY case_key, counted_key <> $1
        """,
        [pair["subject_key"], pair["object_key"], limit],
    )
    return [
        one_line(f"{note_id}: {_sentence_start(before)}[{words}]{_sentence_end(after)}")
        for note_id, before, words, after in rows
    ]


def _sentence_start(before: str) -> str:
    part = _SENTENCE_END.split(before)[-1]
    return "..." + part.partition(" ")[2] if len(part) == _CONTEXT else part


def _sentence_end(after: str) -> str:
    part = _SENTENCE_END.split(after)[0]
    return part.rpartition(" ")[0] + "..." if len(part) == _CONTEXT else part
