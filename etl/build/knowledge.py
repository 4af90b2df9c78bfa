"""Gathers what the text functions need to know about one warehouse."""

from pathlib import Path

from etl.build import fingerprints
from etl.build.seeds import site_rows
from etl.database import Database
from etl.model_files import model_rows
from etl.text.detectors import read_trees
from etl.text.site import Knowledge, Site


def load_site(database: Database) -> Site:
    settings = database.settings
    trees_file = settings["abbreviations.trees_file"]
    # The first of two equal headers wins, so the site's go first.
    headers = site_rows(settings, "text.headers_file", ("header", "section"), n_required=2)
    for row in headers:
        row["section"] = row["section"].lower().replace(" ", "_") or "other"
    cues = site_rows(settings, "text.cues_file", ("cue", "effect", "direction", "reach", "ends"), n_required=2)
    return Site(
        Knowledge(
            terms=database.arrow("SELECT * FROM reader_terms ORDER BY source_rank, term, concept_key"),
            senses=database.arrow("SELECT * FROM reader_senses ORDER BY sense_key"),
            headers=headers + model_rows("text/headers.tsv"),
            cues=model_rows("text/cues.tsv"),
            site_cues=cues,
            min_confidence=settings["abbreviations.min_confidence"],
            detector=settings["abbreviations.detector"],
            trees=read_trees(Path(trees_file) if trees_file else None),
        )
    )


def content_fingerprint(database: Database) -> str:
    """By content and not by revision: loading ADAM, say, changes nothing that the extractor uses."""
    tables = [
        database.rows(f"SELECT count(*), sum(hash(whole_row)) FROM {name} AS whole_row")
        for name in ("reader_terms", "reader_senses")
    ]
    return fingerprints.fingerprint(fingerprints.of_product(), fingerprints.of_text_settings(database.settings), tables)
