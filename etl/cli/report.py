"""The command that writes the HTML report."""

from pathlib import Path
from typing import Annotated

import typer

from etl.cli.common import Db, MinCell, Set, app, warehouse


@app.command()
def report(
    out: Annotated[Path, typer.Option(metavar="FILE", help="The file to write.")] = Path("report.html"),
    min_cell: MinCell = 0,
    examples: Annotated[bool, typer.Option("--examples", help="Quote sentences, which are patient data.")] = False,
    db: Db = None,
    settings: Set = None,
) -> None:
    """Write the knowledge base as one HTML file that works offline."""
    print(warehouse(db, settings).report(out, min_cell=min_cell, examples=examples))
