"""Renders sql/ with Jinja, and reads the build order off the queries with sqlglot."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import jinja2
import sqlglot
from sqlglot import exp

from etl import functions
from etl.build.templates import environment_for
from etl.paths import SQL
from etl.settings import Settings

# The tables that the extractor fills, in the order of `Reading`, and the tables that it needs.
READ_TABLES = ("read_sections", "read_mentions", "read_abbreviations")
READER_INPUTS = ("reader_terms", "reader_senses")

_HEADER = re.compile(r"(?P<description>(?:--.*\n)+?)-- Stored as: (?P<public>public )?(?P<kind>table|view)\n")


@dataclass(frozen=True)
class Model:
    """One derived table: a file of sql/, named after it."""

    name: str
    folder: str
    description: str
    is_view: bool
    is_public: bool
    sql: str
    inputs: frozenset[str]

    @property
    def schema(self) -> str:
        return "main" if self.is_public else "internal"

    @property
    def needs_site(self) -> bool:
        return functions.need_site(functions.called_in(self.sql))


def render_models(settings: Settings, *, has_nlp: bool) -> dict[str, Model]:
    environment = environment_for(settings, has_nlp=has_nlp)
    return {path.stem: _model(path, environment) for path in sorted(SQL.glob("*/*.sql"))}


def dependencies(models: dict[str, Model]) -> dict[str, list[str]]:
    """What each table reads, in an order that puts every table after those. Loaded tables read nothing."""
    graph = {
        name: sorted(model.inputs | set(READER_INPUTS if model.needs_site else ())) for name, model in models.items()
    }
    graph |= {name: ["notes", *READER_INPUTS] for name in READ_TABLES}
    ordered: dict[str, list[str]] = {}

    def visit(name: str) -> None:
        if name not in ordered:
            for source in graph.get(name, []):
                visit(source)
            ordered[name] = graph.get(name, [])

    # Depth first from the reading, so that a build goes from vocabulary to notes to counts.
    for name in (
        *READER_INPUTS,
        *READ_TABLES,
        *sorted(models, key=lambda name: models[name].folder != "notes"),
    ):
        visit(name)
    return ordered


def upstream(graph: dict[str, list[str]], names: Iterable[str]) -> set[str]:
    """These tables and all that they are made from."""
    needed = set(names)
    for name in reversed(graph):
        if name in needed:
            needed.update(graph[name])
    return needed


def with_schemas(model: Model, models: dict[str, Model]) -> str:
    """Its query for a stored view, which other clients read without our search path."""
    query = sqlglot.parse_one(model.sql, dialect="duckdb")
    for table in query.find_all(exp.Table):
        if table.name in model.inputs:
            table.set("db", exp.to_identifier(models[table.name].schema if table.name in models else "internal"))
    return query.sql(dialect="duckdb", comments=False)


def _model(path: Path, environment: jinja2.Environment) -> Model:
    text = environment.get_template(path.relative_to(SQL).as_posix()).render()
    header = _HEADER.match(text)
    if header is None:
        raise ValueError(f"{path} must open with a description and a `-- Stored as:` line")
    sql = text[header.end() :].strip()
    description = " ".join(line.removeprefix("--").strip() for line in header["description"].splitlines())
    return Model(
        path.stem,
        path.parent.name,
        description,
        header["kind"] == "view",
        bool(header["public"]),
        sql,
        _inputs(sql),
    )


@lru_cache(256)
def _inputs(sql: str) -> frozenset[str]:
    nodes = list(sqlglot.parse_one(sql, dialect="duckdb").find_all(exp.Table, exp.CTE))
    steps = {node.alias for node in nodes if isinstance(node, exp.CTE)}
    return frozenset(node.name for node in nodes if isinstance(node, exp.Table)) - steps
