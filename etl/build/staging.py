"""Where a build puts its work until all of it is done.

Each table is committed under a staging name, so an interrupted build resumes. A temporary view gives it its
real name within the build alone. One last transaction renames them all.
"""

import tomllib
from functools import cache

from etl.build.models import Model, with_schemas
from etl.database import Database, literal
from etl.paths import SQL

_PREFIX = "_next_"


class Stage:
    def __init__(self, database: Database, models: dict[str, Model]) -> None:
        self._database = database
        self._models = models
        self._ready: dict[str, str] = {}  # table -> fingerprint, in build order
        self._tables: set[str] = set()  # those of them that are no views
        rows = database.rows("SELECT table_name, fingerprint, is_staged FROM built")
        self.published = {name: fingerprint for name, fingerprint, is_staged in rows if not is_staged}
        self.staged = {name: fingerprint for name, fingerprint, is_staged in rows if is_staged}

    def real_name(self, name: str) -> str:
        return f"warehouse.{self._schema(name)}.{name}"

    def staging_name(self, name: str) -> str:
        return f"warehouse.{self._schema(name)}.{_PREFIX}{name}"

    def create_table(self, name: str, fingerprint: str, query: str) -> None:
        with self._database.transaction():
            self._database.execute(f"CREATE OR REPLACE TABLE {self.staging_name(name)} AS {query}")
            self.record(name, fingerprint, is_staged=True)
        self.use_staged(name, fingerprint)

    def use_staged(self, name: str, fingerprint: str) -> None:
        self.create_view(name, fingerprint, f"FROM {self.staging_name(name)}")
        self._tables.add(name)

    def create_view(self, name: str, fingerprint: str, query: str) -> None:
        self._database.execute(f"CREATE OR REPLACE TEMP VIEW {name} AS {query}")
        self._ready[name] = fingerprint

    def record(self, name: str, fingerprint: str, *, is_staged: bool) -> None:
        self._database.execute(
            f"DELETE FROM built WHERE table_name = '{name}' AND is_staged = {is_staged};"
            f"INSERT INTO built VALUES ('{name}', '{fingerprint}', {is_staged})"
        )
        (self.staged if is_staged else self.published)[name] = fingerprint

    def publish(self) -> None:
        """Runs inside the caller's transaction."""
        for name in self._ready:
            self._database.execute(f"DROP VIEW temp.{name}")
        for name, fingerprint in self._ready.items():
            self.drop(name)
            model = self._models.get(name)
            if model and name not in self._tables:
                self._database.execute(f"CREATE VIEW {self.real_name(name)} AS {with_schemas(model, self._models)}")
            else:
                self._database.execute(f"ALTER TABLE {self.staging_name(name)} RENAME TO {name}")
            self.record(name, fingerprint, is_staged=False)
            if model and model.is_public:
                self._comment(model)
        # What an interrupted build staged and this one had no use for.
        for name in self.staged.keys() - self._tables:
            self._database.execute(f"DROP TABLE IF EXISTS {self.staging_name(name)}")
        self._database.execute("DELETE FROM built WHERE is_staged")

    def drop(self, name: str) -> None:
        """Drops a published table or view."""
        if name not in self.published:
            return
        for schema, kind in self._database.rows(
            "SELECT table_schema, replace(table_type, 'BASE ', '') FROM information_schema.tables "
            f"WHERE table_catalog = 'warehouse' AND table_name = '{name}' AND table_schema IN ('main', 'internal')"
        ):
            self._database.execute(f"DROP {kind} warehouse.{schema}.{name}")
        self._database.execute(f"DELETE FROM built WHERE table_name = '{name}' AND NOT is_staged")
        del self.published[name]

    def _schema(self, name: str) -> str:
        return self._models[name].schema if name in self._models else "internal"

    def _comment(self, model: Model) -> None:
        meanings = _column_meanings()
        table = self.real_name(model.name)
        kind = "TABLE" if model.name in self._tables else "VIEW"
        statements = [f"COMMENT ON {kind} {table} IS {literal(model.description)}"]
        for column in self._database.query(f"FROM {table} LIMIT 0")[0]:
            meaning = meanings.get(f"{model.name}.{column}") or meanings[column]
            statements.append(f"COMMENT ON COLUMN {table}.{column} IS {literal(meaning)}")
        self._database.execute(";".join(statements))


@cache
def _column_meanings() -> dict[str, str]:
    return tomllib.loads((SQL / "columns.toml").read_text(encoding="utf-8"))
