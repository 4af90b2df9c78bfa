import itertools
import shutil

import pytest

from etl import Warehouse
from etl.database import open_database
from etl.settings import read_settings


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    """Keeps a developer's etl.toml and warehouse out of the tests."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("ETL_DB", raising=False)


@pytest.fixture
def database(tmp_path):
    with open_database(tmp_path / "test.duckdb", read_settings(), write=True) as opened:
        yield opened


@pytest.fixture(scope="session")
def _vocabulary_only(tmp_path_factory):
    path = tmp_path_factory.mktemp("start") / "start.duckdb"
    with Warehouse(path).open(write=True):
        pass
    Warehouse(path).build()
    return path


@pytest.fixture
def new_warehouse(tmp_path, _vocabulary_only):
    """Makes an empty warehouse with these settings. Its vocabulary is already merged, which saves time."""
    numbers = itertools.count()
    return lambda settings=None: Warehouse(
        shutil.copy(_vocabulary_only, tmp_path / f"{next(numbers)}.duckdb"), settings
    )
