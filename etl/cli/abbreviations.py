"""Commands that take notes with labelled abbreviations."""

from pathlib import Path
from typing import Annotated

import typer

from etl.cli.common import Db, Encoding, Set, app, evaluate, warehouse

Labels = Annotated[
    Path,
    typer.Argument(help="Labelled notes: JSON Lines of text and abbreviations, or text marked as {{form|sense}}."),
]


@app.command()
def train(
    labels: Labels,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write the trees.")] = Path("trees.json"),
    recall_weight: Annotated[
        float, typer.Option(metavar="W", help="A missed abbreviation costs W times as much as a false one.")
    ] = 1,
    encoding: Encoding = "utf-8",
    db: Db = None,
    settings: Set = None,
) -> None:
    """Fit the abbreviation detectors dt1 and dt2 to your own labelled notes."""
    warehouse(db, settings).train(labels, out=out, recall_weight=recall_weight, encoding=encoding)
    print(f"Wrote {out}. Use it with --set abbreviations.detector=dt2 --set abbreviations.trees_file={out}")


@evaluate.command()
def abbreviations(
    labels: Labels,
    errors: Annotated[bool, typer.Option("--errors", help="Also list each error, quoting its note.")] = False,
    encoding: Encoding = "utf-8",
    db: Db = None,
    settings: Set = None,
) -> None:
    """Score the detectors, the expansions and the sense inventories against labelled notes."""
    print(warehouse(db, settings).evaluate_abbreviations(labels, errors=errors, encoding=encoding))
