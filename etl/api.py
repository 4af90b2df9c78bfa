"""The Python interface. Each command is a method here.

Methods import what they need as they run, so that quick commands do not wait for numba or Arrow.
"""

from __future__ import annotations

import importlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from etl.errors import EtlError
from etl.progress import log
from etl.settings import read_settings

if TYPE_CHECKING:
    import pyarrow as pa
    from pyspark.sql import SparkSession

    from etl.database import Database
    from etl.evaluate.reference import ReferenceScore
    from etl.load.ledger import Load
    from etl.output.page import Page, Table

StrPath = str | os.PathLike[str]

DEFAULT_PATH = Path("warehouse/clinical.duckdb")
DEMO_PATH = Path("warehouse/demo.duckdb")

# Each kind of input, and the module of etl.load that has its load_<kind> function.
_LOADERS = {
    "notes": "notes",
    "umls": "umls",
    "ontology": "ontology",
    "terms": "terms",
    "adam": "senses",
    "abbreviations": "senses",
    "nlp": "nlp",
}


class Warehouse:
    """One DuckDB file. It is open only while a method runs, so it never keeps another process out for long."""

    def __init__(self, path: StrPath | None = None, settings: Mapping[str, Any] | None = None) -> None:
        """`path` defaults to $ETL_DB, then warehouse/clinical.duckdb. `settings` override etl.toml."""
        self.path = Path(path or os.environ.get("ETL_DB") or DEFAULT_PATH)
        self.settings = read_settings(settings)

    @contextmanager
    def open(self, *, write: bool = False, built: bool = False) -> Iterator[Database]:
        """The open database, for code that runs several statements. `built` insists on derived tables."""
        from etl.database import open_database
        from etl.spark.external import saying_where

        try:
            with open_database(self.path, self.settings, write=write) as database, saying_where(database):
                if built and not database.has_table("disease_symptoms"):
                    raise EtlError(f"{self.path} has not been built yet. Run `etl build`.")
                yield database
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            cause = os.strerror(error.errno) if error.errno else "A file could not be read or written"
            raise EtlError(f"{place}{cause}. Check the path, its permissions and the free space.") from None

    def run(self, *paths: StrPath, **options: Any) -> Page:
        """The main job: loads notes, builds, and gives the summary. Takes the options of loading notes."""
        # Imported first, so that two threads never import the same modules at once.
        import etl.load.notes  # noqa: F401
        from etl.build.warm_up import warming_up

        with warming_up(self.settings):
            self.load("notes", *paths, **options)
        self.build()
        return self.summary()

    @classmethod
    def demo(cls, path: StrPath = DEMO_PATH, settings: Mapping[str, Any] | None = None) -> Page:
        """The main job on synthetic notes, in a warehouse of its own. Refuses one that holds other data."""
        from etl.demo import run_demo

        return run_demo(cls(path or DEMO_PATH, settings))

    def load(self, kind: str, *paths: StrPath, **options: Any) -> list[Load]:
        """Loads all the paths or none. The options are those of `etl load KIND`, as keywords."""
        if kind not in _LOADERS:
            raise EtlError(f"Cannot load {kind!r}. Choose from: {', '.join(_LOADERS)}.")
        loader = getattr(importlib.import_module(f"etl.load.{_LOADERS[kind]}"), f"load_{kind}")
        with self.open(write=True) as database, database.transaction():
            loads = [loader(database, Path(path), **options) for path in paths]
        for load in loads:
            outcome = "loaded before, so nothing changed" if load.was_already_loaded else f"{load.n_rows:,} rows loaded"
            log.info("%s: %s", load.path, "; ".join([outcome, *load.remarks]))
        return loads

    def build(
        self,
        *tables: str,
        engine: str = "duckdb",
        master: str | None = None,
        spark: SparkSession | None = None,
        notes: StrPath | None = None,
    ) -> list[str]:
        """Builds what is out of date, all or nothing, and names the tables that it built.

        The engine "spark" starts a session on `master`, or uses `spark`. `notes` names a Spark table or a Parquet
        location to use in place of the warehouse's notes; they and the per-note tables then stay on the cluster.
        """
        from etl.build.fingerprints import is_up_to_date
        from etl.spark import check_engine, external

        check_engine(engine, master, spark, notes, tables)
        if not notes:
            with self.open() as database:
                if elsewhere := external.external_notes(database):
                    external.check_may_replace(database, elsewhere, tables)
                elif not tables and is_up_to_date(database):
                    log.info("Everything is up to date")
                    return []
        if engine == "spark":
            from etl.spark.job import build_on_spark

            with self.open(write=True) as database:
                return build_on_spark(database, tables, master, spark, os.fspath(notes or ""))
        from etl.build.plan import Plan
        from etl.build.runner import Build

        with self.open(write=True) as database:
            return Build(database, Plan(database)).run(tables)

    def remove_load(self, load_id: int) -> None:
        """Removes what one load brought, from the file's bytes too, and builds again."""
        from etl.load.remove import remove_load

        with self._rebuilding():
            log.info("%s", remove_load(self.path, self.settings, load_id))

    def remove_patients(self, *patient_ids: str) -> None:
        """Removes these patients' notes and all that came of them. Later loads leave them out."""
        from etl.load.remove import remove_patients

        with self._rebuilding():
            log.info("%s", remove_patients(self.path, self.settings, patient_ids))

    def sql(self, query: str) -> Table:
        """Runs read-only SQL, with the product's functions at hand."""
        from etl.output.page import Table

        with self._for_query(query) as database:
            return Table(*database.query(query))

    def arrow(self, query: str) -> pa.Table:
        """As `sql`, for large results and data frames."""
        with self._for_query(query) as database:
            return database.arrow(query)

    def export(
        self, *tables: str, out: StrPath = ".", format: str = "csv", min_cell: int = 0, raw: bool = False
    ) -> list[Path]:
        """Writes each table to a file in `out`; with no table, every knowledge table."""
        from etl.output.export import export
        from etl.spark.external import warn_if_about_notes

        with self.open(built=not tables) as database:
            warn_if_about_notes(database, " ".join(tables))
            return export(database, tables, Path(out), format=format, min_cell=min_cell, raw=raw)

    def report(self, out: StrPath = "report.html", *, min_cell: int = 0, examples: bool = False) -> Path:
        """Writes one HTML file that works offline. `examples` adds sentences, which are patient data."""
        from etl.report.write import write_report

        with self.open(built=True) as database:
            return write_report(database, Path(out), min_cell=min_cell, examples=examples)

    def summary(self) -> Page:
        """The corpus in figures, and what each filter removed."""
        from etl.output.summary import summary

        with self.open(built=True) as database:
            return summary(database)

    def show(self, term: str, *, limit: int = 20) -> Page:
        """A concept's associations, or an abbreviation's senses."""
        from etl.output.show import show

        with self.open(built=True) as database:
            return show(database, term, limit)

    def explain(self, subject: str, object: str, *, examples: int = 3) -> Page:
        """The numbers behind a pair, and sentences from the notes."""
        from etl.output.explain import explain

        with self.open(built=True) as database:
            return explain(database, subject, object, examples)

    def evaluate_sample(self, out: StrPath = "pairs_to_rate.csv", *, seed: int = 0, per_stratum: int = 3) -> Page:
        """Writes the pairs of a few diseases from each frequency stratum, for raters."""
        from etl.evaluate.sample import write_sample

        with self.open(built=True) as database:
            return write_sample(database, Path(out), seed=seed, per_stratum=per_stratum)

    def evaluate_ratings(self, *paths: StrPath, tie_breaker: str | None = None, encoding: str = "utf-8") -> Page:
        """Scores the selected pairs against raters' files. The first rater breaks ties unless another is named."""
        from etl.evaluate.ratings import score_ratings

        with self.open(built=True) as database:
            return score_ratings(database, list(map(Path, paths)), tie_breaker=tie_breaker, encoding=encoding)

    def evaluate_reference(self, *paths: StrPath, min_cases: int = 1, encoding: str = "utf-8") -> ReferenceScore:
        """Scores the disease-symptom pairs against the pooled pairs of these tables."""
        from etl.evaluate.reference import score_reference

        with self.open(built=True) as database:
            return score_reference(database, list(map(Path, paths)), min_cases=min_cases, encoding=encoding)

    def evaluate_mentions(self, path: StrPath, *, errors: bool = False) -> Page:
        """Scores mentions and flags against a labelled file. `errors` lists each error, with note text."""
        from etl.evaluate.mentions import evaluate_mentions

        return evaluate_mentions(self, Path(path), errors=errors)

    def status(self, *, all_settings: bool = False) -> Page:
        """What is loaded, what is stale, and the settings and versions of the last build."""
        from etl.output.status import status

        with self.open() as database:
            return status(database, all_settings=all_settings)

    def train(self, labels: StrPath, *, out: StrPath, recall_weight: float = 1, encoding: str = "utf-8") -> None:
        """Fits the decision trees dt1 and dt2 to labelled notes, for the setting abbreviations.trees_file."""
        from etl.evaluate.training import train
        from etl.readers.abbreviation_labels import read_labels

        train(self, read_labels(Path(labels), encoding), Path(out), recall_weight)

    def evaluate_abbreviations(self, labels: StrPath, *, errors: bool = False, encoding: str = "utf-8") -> Page:
        """Scores the detectors, the expansions and the inventories against labelled notes."""
        from etl.evaluate.abbreviations import evaluate_abbreviations
        from etl.readers.abbreviation_labels import read_labels

        return evaluate_abbreviations(self, read_labels(Path(labels), encoding), errors=errors)

    @contextmanager
    def _for_query(self, query: str) -> Iterator[Database]:
        from etl import functions
        from etl.spark.external import warn_if_about_notes

        if not query.strip("; \t\r\n"):
            raise EtlError('The query is empty. Give one, such as "FROM disease_symptoms".')
        names = functions.called_in(query)
        with self.open() as database:
            warn_if_about_notes(database, query)
            site = None
            if functions.need_site(names):
                from etl.build.knowledge import load_site
                from etl.evaluate.scratch import unbuilt_site

                site = load_site(database) if database.has_table("disease_symptoms") else unbuilt_site(self)
            for name in names:
                functions.register(database, name, site)
            database.lock_down()
            yield database

    @contextmanager
    def _rebuilding(self) -> Iterator[None]:
        """A removal drops every derived table. This builds them again, with the settings that they had."""
        from etl.spark.external import external_notes

        with self.open() as database:
            recorded = database.value("SELECT settings FROM last_build")
            elsewhere = external_notes(database)
        # Checked first, so that a settings file that has gone stops the removal and not the rebuild.
        again = Warehouse(self.path, json.loads(recorded)) if recorded else None
        yield
        if elsewhere:
            log.warning("The results were dropped, but not the tables on the cluster. Run %s.", elsewhere.command)
        elif again:
            again.build()
