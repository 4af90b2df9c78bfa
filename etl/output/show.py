"""`etl show`: a concept's associations, or an abbreviation's senses."""

from etl.database import Database, literal
from etl.output.lookup import Concept, find_concept, find_senses, not_found
from etl.output.page import Page, Table


def show(database: Database, typed: str, limit: int) -> Page:
    page = Page()
    senses = find_senses(database, typed)
    form = literal(typed.strip().lower().replace(".", ""))
    use = database.rows(
        "SELECT abbreviations.n_occurrences, n_notes, n_unresolved "
        f"FROM abbreviations JOIN seen_forms USING (abbreviation) WHERE form = {form}"
    )
    if senses or use:
        n_occurrences, n_notes, n_unresolved = use[0] if use else (0, 0, 0)
        page.add(f"{typed}: {n_occurrences:,} occurrences in {n_notes:,} notes, {n_unresolved:,} with no sense")
    if senses:
        page.add(Table(["sense", "occurrences", "sources"], senses, "Senses"))
    concept = find_concept(database, typed)
    if concept:
        _add_concept(page, database, concept, limit)
    if not page.parts:
        raise not_found(database, typed)
    return page


def _add_concept(page: Page, database: Database, concept: Concept, limit: int) -> None:
    ids = ", ".join(filter(None, [concept["category"], concept["concept_id"], concept["cui"]]))
    heading = f"{concept['name']} ({ids})"
    if concept["counted_key"] is None:
        page.add(f"{heading} is too vague to count. The setting vocabulary.rollups_file can change that.")
        return
    if concept["counted_id"] != concept["concept_id"]:
        heading += f" is counted as {concept['counted_name']}"
    counted = literal(concept["counted_id"])
    n_mentions = database.value(
        f"SELECT sum(n_mentions) FROM filter_counts WHERE concept_id = {counted} AND fate = 'counted'"
    )
    page.add(f"{heading}: {n_mentions or 0:,} mentions passed the filter")

    for own, other in (("subject", "object"), ("object", "subject")):
        pairs = database.rows(
            f"""
            SELECT relation, is_selected, {other}, n_both, n_subject, round(share, 2),
                round(odds_ratio, 1), round(odds_ratio_low, 1), round(odds_ratio_high, 1),
                link || coalesce(', through ' || explained_by, '')
            FROM associations
            WHERE {own}_id = {counted} AND rank IS NOT NULL
            ORDER BY relation DESC, score DESC, rank, {other}
            """
        )
        for relation in dict.fromkeys(pair[0] for pair in pairs):
            selected = [pair[2:] for pair in pairs if pair[0] == relation and pair[1]]
            rows = selected or [pair[2:] for pair in pairs if pair[0] == relation][:5]
            title = f"{relation}: {len(selected)} selected" + ("" if selected else "; these come closest")
            columns = [other, "both", "of cases", "share", "odds ratio", "low", "high", "link"]
            page.add(Table(columns, rows[:limit], title))
