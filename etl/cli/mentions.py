"""Scoring the extractor."""

from pathlib import Path
from typing import Annotated

import typer

from etl.cli.common import Db, Set, evaluate, warehouse


@evaluate.command()
def mentions(
    file: Path,
    errors: Annotated[bool, typer.Option("--errors", help="Also list each error. This prints note text.")] = False,
    db: Db = None,
    settings: Set = None,
) -> None:
    """Score mentions and their flags against labelled notes.

    FILE is JSON Lines in UTF-8. Each line has note_id, text and a list of mentions. A mention has start and end
    (characters from 0, end exclusive), and may have a category (disease or symptom) and true or false for negated,
    uncertain, hypothetical, historical and family.
    """
    print(warehouse(db, settings).evaluate_mentions(file, errors=errors))
