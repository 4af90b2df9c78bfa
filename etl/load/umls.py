"""Loads the UMLS Metathesaurus: its strings, semantic types and hierarchy."""

from collections import Counter
from pathlib import Path

from etl.database import Database, literal
from etl.errors import EtlError
from etl.load.ledger import TABLES, Load, has_lost_rows, record_load
from etl.progress import Progress
from etl.readers.rrf import RrfTable, find_tables

_TARGETS = {"MRCONSO": "umls_terms", "MRSTY": "umls_types", "MRREL": "umls_parents"}
_COLUMNS = {
    # Subsets can lack a concept's preferred string, so all are ranked.
    "MRCONSO": "CUI, STR, 4 * (TS <> 'P')::INTEGER + 2 * (STT <> 'PF')::INTEGER + (ISPREF <> 'Y')::INTEGER",
    "MRSTY": "CUI, TUI",
    # REL says what CUI2 is to CUI1.
    "MRREL": "if(REL = 'PAR', CUI1, CUI2), if(REL = 'PAR', CUI2, CUI1)",
}
_IS_SUPPRESSED = "SUPPRESS IN ('O', 'E', 'Y')"


def load_umls(database: Database, path: Path, *, language: str = "ENG", skip_bad_rows: bool = False) -> Load:
    """Loads a release folder or one of its tables. Each table replaces the one loaded before."""
    language = language.upper()
    tables = find_tables(path)

    def fill(load: Load) -> None:
        for table in tables:
            _load_table(database, load, table, language)
        load.remarks += _what_is_missing(database)

    return record_load(
        database,
        "umls",
        path,
        {"language": language},
        fill,
        skip_bad_rows=skip_bad_rows,
        is_outdated=lambda load_id: has_lost_rows(database, load_id, *TABLES["umls"]),
        # The rest of a release is tens of gigabytes.
        files=[part for table in tables for part in table.parts],
    )


def _reason_to_leave_out(name: str, language: str) -> str:
    """SQL that is NULL for a row to keep."""
    return {
        "MRCONSO": f"""CASE WHEN LAT <> {literal(language)} THEN 'in other languages'
            WHEN {_IS_SUPPRESSED} THEN 'suppressed' WHEN STR = '' THEN 'without a string' END""",
        "MRSTY": "NULL",
        "MRREL": f"""CASE WHEN REL NOT IN ('PAR', 'CHD') OR CUI1 = CUI2 THEN 'outside the hierarchy'
            WHEN {_IS_SUPPRESSED} THEN 'suppressed' END""",
    }[name]


def _load_table(database: Database, load: Load, table: RrfTable, language: str) -> None:
    target, reason = _TARGETS[table.name], _reason_to_leave_out(table.name, language)
    n_replaced = database.value(f"DELETE FROM {target}")
    n_listed = table.listed_row_count()
    n_bad_before = len(load.bad_rows.found)
    progress = Progress(f"Loading {table.name}", n_listed or 0)
    counts: Counter[str | None] = Counter()
    for rows in table.read(load.bad_rows):
        with database.view_of("rrf_rows", rows):
            counts.update(dict(database.rows(f"SELECT {reason}, count(*) FROM rrf_rows GROUP BY 1")))
            load.n_rows += database.value(
                f"INSERT INTO {target} SELECT {load.load_id}, {_COLUMNS[table.name]} FROM rrf_rows "
                f"WHERE ({reason}) IS NULL"
            )
        progress.advance(len(rows))

    n_read = counts.total() + len(load.bad_rows.found) - n_bad_before
    if n_listed is not None and n_read != n_listed:
        problem = f"{table.name} has {n_read:,} rows where MRFILES lists {n_listed:,}, so it is cut short or edited"
        load.bad_rows.report(table.parts[-1], None, problem)
    n_kept = counts.pop(None, 0)
    if not n_kept and (table.name == "MRCONSO" or not counts):
        remedy = "Pass --language with a LAT value that it has." if counts else "Copy it again."
        raise EtlError(f"{table.parts[0]} has no rows to load{f' in {language}' if counts else ''}. {remedy}")

    details = [f"{n_kept:,} rows kept", *(f"{count:,} {why} left out" for why, count in sorted(counts.items()))]
    if len(table.parts) > 1:
        details.append(f"read from {len(table.parts)} parts")
    if n_listed is None:
        details.append("no MRFILES to check the count against")
    if n_replaced:
        details.append("replaces the one loaded before")
    load.remarks.append(f"{table.name}: {', '.join(details)}")


def _what_is_missing(database: Database) -> list[str]:
    if not database.rows("FROM umls_terms LIMIT 1"):
        return ["MRCONSO is not loaded yet, so concepts have no names or terms"]
    if not database.rows("FROM umls_types LIMIT 1"):
        return [
            "MRSTY is not loaded yet, so UMLS gives abbreviation senses and names but no diseases, symptoms or drugs"
        ]
    return []
