"""How the tests and the benchmark tell that two warehouses hold the same rows."""

from etl import Warehouse

_LOADED = ("loads", "bad_rows", "notes")


def digest(database, rows):
    """The columns, their types, the number of rows and a hash of them that ignores their order."""
    columns = [row[:2] for row in database.rows(f"DESCRIBE FROM {rows}")]
    return columns, *database.rows(f"SELECT count(*), sum(hash(whole_row)) FROM {rows} AS whole_row")[0]


def public_digests(warehouse: Warehouse):
    with warehouse.open() as database:
        names = database.rows(
            "SELECT table_name FROM information_schema.tables "
            "WHERE table_catalog = 'warehouse' AND table_schema = 'main' AND NOT starts_with(table_name, '_')"
        )
        return {name: digest(database, name) for (name,) in names if name not in _LOADED}
