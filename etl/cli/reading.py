"""Commands that read the warehouse."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from etl.cli.common import Db, MinCell, Set, app, warehouse

Raw = Annotated[bool, typer.Option("--raw", help="CSV for programs: no guard against spreadsheet formulas.")]


class ResultFormat(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


@app.command()
def sql(
    query: str,
    format: ResultFormat = ResultFormat.table,
    raw: Raw = False,
    db: Db = None,
    settings: Set = None,
) -> None:
    """Run a read-only SQL query."""
    result = warehouse(db, settings).sql(query)
    if format == ResultFormat.csv:
        print(result.to_csv(raw=raw), end="")
    else:
        print(result.to_json() if format == ResultFormat.json else result)


@app.command()
def export(
    tables: Annotated[list[str] | None, typer.Argument(help="Default: every knowledge table.")] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write to.")] = Path(),
    format: Annotated[str, typer.Option(help="csv or parquet.")] = "csv",
    min_cell: MinCell = 0,
    raw: Raw = False,
    db: Db = None,
    settings: Set = None,
) -> None:
    """Write tables as CSV or Parquet files."""
    for path in warehouse(db, settings).export(*tables or [], out=out, format=format, min_cell=min_cell, raw=raw):
        print(path)


@app.command()
def show(
    term: Annotated[list[str], typer.Argument(help="A disease, symptom, drug, synonym or abbreviation.")],
    limit: Annotated[int, typer.Option(min=1, help="Rows per list.")] = 20,
    db: Db = None,
    settings: Set = None,
) -> None:
    """Show a concept's associations or an abbreviation's senses."""
    print(warehouse(db, settings).show(" ".join(term), limit=limit))


@app.command()
def explain(
    disease: str,
    symptom: Annotated[str, typer.Argument(help="Or a drug.")],
    examples: Annotated[int, typer.Option(min=0, help="Cases to quote sentences from.")] = 3,
    db: Db = None,
    settings: Set = None,
) -> None:
    """Show the numbers and sentences behind a pair."""
    print(warehouse(db, settings).explain(disease, symptom, examples=examples))


@app.command()
def status(
    all_settings: Annotated[bool, typer.Option("--settings", help="List every setting.")] = False,
    db: Db = None,
    settings: Set = None,
) -> None:
    """Show what is loaded, what is stale, and what built the tables."""
    print(warehouse(db, settings).status(all_settings=all_settings))
