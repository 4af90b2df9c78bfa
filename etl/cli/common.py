"""The Typer application, and the options that commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from etl.api import Warehouse
from etl.errors import EtlError

# Plain help and plain tracebacks: the rich ones are slow to import, and can print variables that hold notes.
PLAIN: dict[str, Any] = {"rich_markup_mode": None, "pretty_exceptions_enable": False, "no_args_is_help": True}

app = typer.Typer(
    help="Turns clinical notes into tables of abbreviations, symptoms, drugs and diseases. Start with `etl demo`.",
    add_completion=False,
    **PLAIN,
)
evaluate = typer.Typer(help="Score the product against labelled notes, raters or reference pairs.", **PLAIN)
app.add_typer(evaluate, name="evaluate")

Db = Annotated[
    Path | None,
    typer.Option("--db", metavar="PATH", help="The warehouse. Default: $ETL_DB, or warehouse/clinical.duckdb."),
]
Set = Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Overrides a setting.")]
MinCell = Annotated[int, typer.Option(min=0, metavar="N", help="Drop rows that rest on fewer than N patients.")]
Encoding = Annotated[str, typer.Option(help="The files' text encoding, such as cp1252.")]


def warehouse(db: Path | None, assignments: list[str] | None) -> Warehouse:
    overrides = {}
    for assignment in assignments or []:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise EtlError(f"--set takes KEY=VALUE, such as filter.negated=false, not {assignment!r}.")
        overrides[key.strip()] = value.strip()
    return Warehouse(db, overrides)
