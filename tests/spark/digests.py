"""How the tests and the benchmark tell that two warehouses hold the same rows."""

import pyarrow.dataset

from etl.spark.external import external_notes

_LOADED = ("loads", "bad_rows", "notes")


def public_digests(warehouse):
    """Of each public derived table, those that stayed on a cluster of this machine included."""
    with warehouse.open() as database:
        names = database.rows(
            "SELECT table_name FROM information_schema.tables "
            "WHERE table_catalog = 'warehouse' AND table_schema = 'main' AND NOT starts_with(table_name, '_')"
        )
        digests = {name: _digest(database, name) for (name,) in names if name not in _LOADED}
        if elsewhere := external_notes(database):
            for name in elsewhere.public_tables:
                assert name not in digests
                database.add_view(name, pyarrow.dataset.dataset(f"{elsewhere.location.removeprefix('file://')}/{name}"))
                digests[name] = _digest(database, name)
        return digests


def _digest(database, table):
    """The columns, their types, the number of rows and a hash of them that ignores their order."""
    columns = [row[:2] for row in database.rows(f"DESCRIBE FROM {table}")]
    return columns, *database.rows(f"SELECT count(*), sum(hash(whole_row)) FROM {table} AS whole_row")[0]
