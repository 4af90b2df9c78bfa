"""The corpus in figures, after Table 1 of Wang 2008, and what each filter removed."""

import shlex

from etl.api import DEFAULT_PATH
from etl.database import Database
from etl.output.page import Page, Table

FATES = {
    "note_type_or_date": "outside the note types or dates",
    "copy": "in a copy of another note",
    "negated": "negated",
    "uncertain": "uncertain",
    "hypothetical": "hypothetical",
    "historical": "past history",
    "family": "family history",
    "hospital_course": "hospital course",
    "vague": "too vague",
    "counted": "counted",
}


def corpus_figures(database: Database) -> Table:
    figures = database.records(
        """
        WITH corpus AS (FROM corpus_counts WHERE group_name = ''),
        pairs AS (FROM associations WHERE relation = 'disease_symptom'),
        counted AS (FROM filter_counts WHERE fate = 'counted')
        SELECT
            (SELECT n_notes FROM corpus) AS "Notes",
            (SELECT n_copies FROM corpus) AS "Copies of another note",
            (SELECT n_cases FROM corpus) AS "Cases",
            (SELECT count(*) FROM counted WHERE category = 'disease') AS "Unique diseases",
            (SELECT count(*) FROM counted WHERE category = 'symptom') AS "Unique symptoms",
            (SELECT count(*) FROM pairs) AS "Co-occurring disease-symptom pairs",
            (SELECT count(*) FROM pairs WHERE passes_volume_cutoff) AS "Pairs past the volume cut-off",
            (SELECT count(*) FROM disease_symptoms) AS "Disease-symptom pairs selected",
            (SELECT count(*) FROM disease_drugs) AS "Disease-drug pairs selected",
            (SELECT count(*) FROM abbreviations) AS "Distinct abbreviations"
        """
    )[0]
    return Table(["", "count"], [(name, count or 0) for name, count in figures.items()], "Corpus")


def filter_funnel(database: Database) -> Table:
    counts = dict(
        database.rows("SELECT fate, sum(n_mentions) FROM filter_counts WHERE category <> 'drug' GROUP BY fate")
    )
    rows = [("found", sum(counts.values())), *((label, counts.get(fate, 0)) for fate, label in FATES.items())]
    return Table(["", "mentions"], rows, "Disease and symptom mentions, each under the first filter that removed it")


def summary(database: Database) -> Page:
    page = Page([corpus_figures(database), filter_funnel(database)])
    page.add(*_unknown_codes(database))
    leading = database.rows(
        """
        SELECT disease, max(n_subject) AS n_cases, list(symptom ORDER BY rank)[:4]
        FROM disease_symptoms
        WHERE link = 'direct'
        GROUP BY disease
        ORDER BY least(count(*), 4) DESC, n_cases DESC, disease
        LIMIT 8
        """
    )
    if leading:
        rows = [(disease, n_cases, ", ".join(symptoms)) for disease, n_cases, symptoms in leading]
        page.add(Table(["disease", "cases", "leading symptoms"], rows, "Some of what was found"))
        disease, symptom = shlex.quote(leading[0][0]), shlex.quote(leading[0][2][0])
        commands = [f"show {disease}", f"explain {disease} {symptom}", "report", "export --out kb"]
    elif database.value("SELECT n_left_out = n_notes FROM corpus_counts WHERE group_name = ''"):
        page.add("No note passes notes.types, notes.from and notes.to. Change those settings, and build again.")
        commands = ['sql "SELECT note_type, min(note_date), max(note_date) FROM notes GROUP BY ALL"']
    else:
        page.add(
            "No disease-symptom pair was selected: the corpus is too small, or its pairs could be chance. "
            "Every table is built. Load more notes; a few hundred are usually enough for the commonest diseases."
        )
        commands = ['sql "SELECT * FROM mentions LIMIT 20"', 'sql "SELECT * FROM abbreviations LIMIT 20"']
    where = "" if database.path == DEFAULT_PATH else f" --db {shlex.quote(str(database.path))}"
    page.add("Try next:\n" + "\n".join(f"  etl {command}{where}" for command in commands))
    return page


def _unknown_codes(database: Database) -> list[str]:
    codes = database.rows(
        "SELECT code, n_mentions FROM nlp_codes WHERE category IS NULL ORDER BY n_mentions DESC, code"
    )
    if not codes:
        return []
    total = sum(n_mentions for _, n_mentions in codes)
    return [
        f"{total:,} loaded mentions of {len(codes):,} codes are not counted, because "
        f"nothing tells their category: {', '.join(code for code, _ in codes[:10])}{', ...' * (len(codes) > 10)}. "
        "For CUIs, `etl load umls` with MRSTY; for OMOP or ontology ids, `etl load ontology` with CONCEPT or the OBO "
        "file; for others, `etl load terms`."
    ]
