"""The command that needs no notes."""

from pathlib import Path
from typing import Annotated

import typer

from etl.api import DEMO_PATH, Warehouse
from etl.cli.common import Set, app, warehouse


@app.command()
def demo(
    db: Annotated[Path, typer.Option(metavar="PATH", help="The demo's own warehouse. $ETL_DB is ignored.")] = DEMO_PATH,
    settings: Set = None,
) -> None:
    """Run the main job on synthetic notes with planted associations."""
    print(Warehouse.demo(db, warehouse(db, settings).settings))
