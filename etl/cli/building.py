"""Commands that build tables."""

from typing import Annotated

import typer

from etl.cli.common import Db, Set, app, warehouse


@app.command()
def build(
    tables: Annotated[list[str] | None, typer.Argument(help="Only these tables and what they need.")] = None,
    db: Db = None,
    settings: Set = None,
) -> None:
    """Build what is out of date, all or nothing."""
    target = warehouse(db, settings)
    if target.build(*tables or []) and not tables:
        print(target.summary())
