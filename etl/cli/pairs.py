"""Commands that evaluate the disease-symptom pairs."""

from pathlib import Path
from typing import Annotated

import typer

from etl.cli.common import Db, Encoding, Set, evaluate, warehouse


@evaluate.command()
def sample(
    out: Annotated[Path, typer.Option(metavar="FILE", help="The CSV file to write.")] = Path("pairs_to_rate.csv"),
    seed: Annotated[int, typer.Option(help="The same seed draws the same diseases.")] = 0,
    per_stratum: Annotated[int, typer.Option(min=1, metavar="N", help="Diseases to draw from each stratum.")] = 3,
    db: Db = None,
    settings: Set = None,
) -> None:
    """Draw disease-symptom pairs for raters, from four frequency strata."""
    print(warehouse(db, settings).evaluate_sample(out, seed=seed, per_stratum=per_stratum))


@evaluate.command()
def ratings(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="One filled-in sample per rater.")],
    tie_breaker: Annotated[
        str | None, typer.Option(metavar="FILE", help="The rater who decides a tied vote. Default: the first.")
    ] = None,
    encoding: Encoding = "utf-8",
    db: Db = None,
    settings: Set = None,
) -> None:
    """Score the selected pairs against raters' answers."""
    print(warehouse(db, settings).evaluate_ratings(*paths, tie_breaker=tie_breaker, encoding=encoding))


@evaluate.command()
def reference(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Tables of disease and symptom, pooled.")],
    min_cases: Annotated[int, typer.Option(min=1, metavar="N", help="Score diseases with N cases or more.")] = 1,
    encoding: Encoding = "utf-8",
    db: Db = None,
    settings: Set = None,
) -> None:
    """Score the disease-symptom pairs against reference pairs."""
    print(warehouse(db, settings).evaluate_reference(*paths, min_cases=min_cases, encoding=encoding))
