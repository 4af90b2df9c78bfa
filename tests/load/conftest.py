import pytest


@pytest.fixture
def load_file(tmp_path):
    """Saves the content under the name and loads it in a transaction."""

    def load(loader, database, content, name, **options):
        path = tmp_path / name
        path.write_bytes(content.encode())
        with database.transaction():
            return loader(database, path, **options)

    return load
