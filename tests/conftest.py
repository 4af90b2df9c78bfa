import pytest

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
