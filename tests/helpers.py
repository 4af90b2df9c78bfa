"""Small corpora, and ways to look at a warehouse."""

import csv
from pathlib import Path

PUBLIC_TABLES = """
    notes sections concepts concept_terms mentions findings associations associations_by_group disease_symptoms
    disease_drugs filter_counts abbreviation_mentions abbreviations abbreviation_senses sense_inventory
    unresolved_abbreviations
""".split()  # noqa: SIM905


def write_csv(name, rows):
    columns = list(dict.fromkeys(column for row in rows for column in row))
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, columns)
        writer.writeheader()
        writer.writerows(rows)
    return Path(name)


def notes(*groups):
    """Each group is (count, text) or (count, text, columns). A number keeps every text distinct."""
    rows = []
    for count, text, *columns in groups:
        for _ in range(count):
            rows.append({"note_id": f"n{len(rows)}", "text": f"Visit {len(rows)}. {text}", **dict(*columns)})
    return rows


def built(warehouse, rows):
    warehouse.run(write_csv(f"notes-{rows[0]['note_id']}.csv", rows))
    return warehouse


def column(warehouse, query):
    return [row[0] for row in warehouse.sql(query).rows]


def findings(warehouse):
    """The names of what counts, by case."""
    query = "SELECT case_id, list(name ORDER BY name) FROM findings JOIN concepts USING (concept_id) GROUP BY 1"
    return dict(warehouse.sql(query).rows)


def pair(warehouse, subject, other):
    rows = list(warehouse.sql(f"FROM associations WHERE subject = '{subject}' AND object = '{other}'"))
    return rows[0] if rows else None


def contents(warehouse):
    """A checksum of the rows of every public derived table."""
    with warehouse.open() as database:
        return {
            table: database.rows(f"SELECT count(*), sum(hash(whole)) FROM {table} AS whole")
            for table in PUBLIC_TABLES[1:]
        }
