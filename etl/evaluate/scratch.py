"""Runs the real build on labelled notes, in memory, so that they never enter the warehouse."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import pyarrow as pa

from etl.api import Warehouse
from etl.build.knowledge import load_site
from etl.build.plan import Plan
from etl.build.runner import Build
from etl.database import Database, scratch_database
from etl.text.site import Site

_VOCABULARY_TABLES = ("umls_terms", "umls_types", "umls_parents", "loaded_concepts", "loaded_senses")


@contextmanager
def built_from(warehouse: Warehouse, texts: Sequence[str], tables: Sequence[str]) -> Iterator[Database]:
    """Builds `tables` with the warehouse's settings and, if it exists, its loaded vocabularies.

    Each note's note_id is its place in `texts`, from 0.
    """
    with scratch_database(warehouse.settings) as scratch:
        if warehouse.path.exists():
            with warehouse.open() as database:
                for table in _VOCABULARY_TABLES:
                    for batch in database.batches(f"FROM {table}", 1 << 17):
                        scratch.insert(table, pa.table(batch))
        with scratch.view_of("texts", pa.table({"place": range(len(texts)), "text": pa.array(texts, pa.string())})):
            scratch.execute(
                "INSERT INTO notes BY NAME SELECT place AS note_id, place AS note_key, text, md5(text) AS text_hash, "
                "0 AS load_id FROM texts"
            )
        Build(scratch, Plan(scratch)).run(tables)
        yield scratch


def unbuilt_site(warehouse: Warehouse) -> Site:
    """The text functions for a warehouse that need not be built, or even exist."""
    with built_from(warehouse, [], ["reader_terms", "reader_senses"]) as scratch:
        return load_site(scratch)
