"""Commands that build tables."""

from typing import Annotated

import typer

from etl.cli.common import Db, Set, app, warehouse


@app.command()
def build(
    tables: Annotated[list[str] | None, typer.Argument(help="Only these tables and what they need.")] = None,
    engine: Annotated[str, typer.Option(metavar="NAME", help="duckdb or spark.")] = "duckdb",
    master: Annotated[str | None, typer.Option(metavar="URL", help="Spark's master. Default: this machine.")] = None,
    notes: Annotated[
        str | None,
        typer.Option(
            metavar="TABLE|LOCATION", help="A Spark table or Parquet location whose notes stay on the cluster."
        ),
    ] = None,
    db: Db = None,
    settings: Set = None,
) -> None:
    """Build what is out of date, all or nothing."""
    target = warehouse(db, settings)
    if target.build(*tables or [], engine=engine, master=master, notes=notes) and not tables:
        print(target.summary())
