import pyarrow as pa
import pytest

from etl import Warehouse
from etl.build.knowledge import load_site
from etl.evaluate.scratch import built_from


@pytest.fixture(scope="session")
def default_site(tmp_path_factory):
    """The text functions with the default vocabulary, and each concept_key's name and category."""
    with built_from(Warehouse(tmp_path_factory.mktemp("site") / "none.duckdb"), ["note"], ["mentions"]) as scratch:
        rows = scratch.rows("SELECT concept_key, name, category FROM vocabulary")
        return load_site(scratch), {key: {"name": name, "category": category} for key, name, category in rows}


@pytest.fixture(scope="session")
def read_notes(default_site):
    """Reads texts as one batch."""
    site, _ = default_site
    return lambda texts: site.reader.read(pa.array(range(len(texts)), pa.int64()), pa.array(texts, pa.string()))
