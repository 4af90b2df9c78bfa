"""Commands that put data in and take it out."""

from pathlib import Path
from typing import Annotated

import typer

from etl.cli.common import PLAIN, Db, Encoding, Set, app, warehouse

load = typer.Typer(help="Load one kind of input. Loading a file again changes nothing.", **PLAIN)
remove = typer.Typer(help="Remove a load or a patient, with all that came of them.", **PLAIN)
app.add_typer(load, name="load")
app.add_typer(remove, name="remove")

Paths = Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files or folders.")]
Format = Annotated[str | None, typer.Option(help="The format, where the file does not show it.")]
SkipBadRows = Annotated[bool, typer.Option("--skip-bad-rows", help="List bad rows in bad_rows and go on.")]
IdPrefix = Annotated[str, typer.Option(help="Put before each id, for an export whose ids overlap another's.")]
Column = Annotated[str | None, typer.Option(metavar="NAME", help="The column, if its name is unusual.")]


def _load(context: typer.Context) -> None:
    """Every command's options are its loader's keywords."""
    options = dict(context.params)
    target, paths = warehouse(options.pop("db"), options.pop("settings")), options.pop("paths")
    if context.info_name == "run":
        print(target.run(*paths, **options))
    else:
        target.load(str(context.info_name), *paths, **options)


@app.command("run", help="The main job: load notes, build, and print a summary.")
@load.command("notes", help="Notes: CSV, TSV, JSON Lines, Parquet, xlsx, FHIR or a folder of .txt files.")
def notes(
    context: typer.Context,
    paths: Paths,
    text_column: Column = None,
    id_column: Column = None,
    patient_column: Column = None,
    encounter_column: Column = None,
    type_column: Column = None,
    date_column: Column = None,
    date_format: Annotated[str | None, typer.Option(help="How dates are written, such as %d/%m/%Y.")] = None,
    id_prefix: IdPrefix = "",
    replace: Annotated[bool, typer.Option("--replace", help="A note with a known id is a correction.")] = False,
    format: Format = None,
    encoding: Encoding = "utf-8",
    skip_bad_rows: SkipBadRows = False,
    db: Db = None,
    settings: Set = None,
) -> None:
    _load(context)


@load.command()
def umls(
    context: typer.Context,
    paths: Paths,
    language: Annotated[str, typer.Option(help="The LAT value to keep.")] = "ENG",
    skip_bad_rows: SkipBadRows = False,
    db: Db = None,
    settings: Set = None,
) -> None:
    """A UMLS release folder, or its MRCONSO, MRSTY and MRREL files."""
    _load(context)


@load.command()
def ontology(
    context: typer.Context,
    paths: Paths,
    category: Annotated[str | None, typer.Option(help="disease, symptom or drug, for an unknown ontology.")] = None,
    format: Format = None,
    encoding: Encoding = "utf-8",
    skip_bad_rows: SkipBadRows = False,
    db: Db = None,
    settings: Set = None,
) -> None:
    """OBO files, or OMOP's CONCEPT table."""
    _load(context)


@load.command("terms", help="The site's own table of term, concept_id, name and category.")
@load.command("adam", help="The ADAM abbreviation database.")
def simple(
    context: typer.Context,
    paths: Paths,
    format: Format = None,
    encoding: Encoding = "utf-8",
    skip_bad_rows: SkipBadRows = False,
    db: Db = None,
    settings: Set = None,
) -> None:
    _load(context)


@load.command()
def abbreviations(
    context: typer.Context,
    paths: Paths,
    site: Annotated[bool, typer.Option("--site", help="These are the site's own answers, which win.")] = False,
    format: Format = None,
    encoding: Encoding = "utf-8",
    skip_bad_rows: SkipBadRows = False,
    db: Db = None,
    settings: Set = None,
) -> None:
    """LRABR, a filled-in review file, or any table of short form and sense."""
    _load(context)


@load.command()
def nlp(
    context: typer.Context,
    paths: Paths,
    modifiers: Annotated[Path | None, typer.Option(help="The site's table of modifier values and flags.")] = None,
    id_prefix: IdPrefix = "",
    format: Format = None,
    encoding: Encoding = "utf-8",
    skip_bad_rows: SkipBadRows = False,
    db: Db = None,
    settings: Set = None,
) -> None:
    """Output of MedLEE, cTAKES, MetaMap or MedCAT, OMOP NOTE_NLP, or a plain table."""
    _load(context)


@remove.command("load")
def remove_load(
    load_id: Annotated[int, typer.Argument(help="Its number in `etl status`.")],
    db: Db = None,
    settings: Set = None,
) -> None:
    """Remove what one load brought."""
    warehouse(db, settings).remove_load(load_id)


@remove.command("patient")
def remove_patient(patient_ids: list[str], db: Db = None, settings: Set = None) -> None:
    """Remove patients' notes. Later loads leave them out."""
    warehouse(db, settings).remove_patients(*patient_ids)
