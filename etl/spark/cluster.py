"""A build of notes that stay on the cluster. Only counts come back.

A per-note table is written to `work/NAME-FINGERPRINT`, where a later build finds it again. Publishing moves the
public ones up to `NAME`. The warehouse lists none of them as built, so the cluster alone says what is there.
"""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from pyspark.sql import SparkSession

from etl.build import reading
from etl.build.models import READ_TABLES, Model
from etl.build.plan import Plan
from etl.database import Database
from etl.progress import log
from etl.spark import external
from etl.spark.folders import ClusterFolder, scratch_root, uri
from etl.spark.runner import SparkBuild
from etl.spark.session import explained
from etl.spark.source import ClusterNotes
from etl.spark.transpile import PER_NOTE_FOLDER, runs_on_spark

_WORK = "work"
_EXCHANGE = "exchange"


class ClusterBuild(SparkBuild):
    def __init__(self, database: Database, spark: SparkSession, scratch: Path, notes: ClusterNotes) -> None:
        super().__init__(database, Plan(database, notes.fingerprint), spark, scratch)
        self._notes = notes
        self._per_note = {name: model for name, model in self.plan.models.items() if model.folder == PER_NOTE_FOLDER}
        self._public = [name for name, model in self._per_note.items() if model.is_public]
        self._written: set[str] = set()
        # A folder of our own, because publishing deletes from it.
        parent = database.settings["spark.output"].rstrip("/") or uri(scratch_root(database))
        self._folder = ClusterFolder(spark, f"{parent}/{database.path.name}.spark")
        self.name("notes", notes.rows)

    def run(self, targets: Sequence[str] = ()) -> list[str]:
        kept = {*self._per_note, *READ_TABLES}
        built = super().run(targets)
        in_use = {self._work_name(name) for name in kept}
        for name in self._folder.names_in(_WORK):
            if f"{_WORK}/{name}" not in in_use:
                self._folder.remove(f"{_WORK}/{name}")
        return [name for name in built if name not in kept or name in self._written]

    def read_on_spark(self) -> None:
        self.table(READ_TABLES[0])

    def build_model(self, model: Model) -> None:
        fingerprint = self.plan.fingerprints[model.name]
        with explained():
            if not runs_on_spark(model):
                super().build_model(model)
            elif model.name in self._per_note:
                if model.is_public or not model.is_view:
                    self.table(model.name)
            elif self.stage.staged.get(model.name) == fingerprint:
                self.stage.use_staged(model.name, fingerprint)
            else:
                # A view too, as the warehouse will not have what it reads.
                exchanged = f"{_EXCHANGE}/{model.name}"
                self.query(model).write.parquet(self._folder.place_of(exchanged), mode="overwrite")
                self._folder.download(exchanged, self.scratch / model.name)
                self.bring_back(model.name, self.scratch / model.name)

    def provide_table(self, name: str) -> None:
        model = self._per_note.get(name)
        if name in READ_TABLES:
            self.use_extracted(self._kept(READ_TABLES[0], self._read_all))
        elif model and (model.is_public or not model.is_view):
            self.name(name, self.parquet(self._kept(name, partial(self._write, model))))
        else:
            super().provide_table(name)

    def share(self, file: Path) -> str:
        self._folder.upload(file, f"{_EXCHANGE}/{file.name}")
        return self._folder.place_of(f"{_EXCHANGE}/{file.name}")

    def publish(self, has_read: bool) -> None:
        super().publish(has_read=False)
        for name in (*self._per_note, *reading.TABLES):
            self.stage.drop(name)
        internal = [*(name for name in self._per_note if name not in self._public), *READ_TABLES]
        notes = self._notes
        external.record(
            self.database,
            external.ExternalNotes(
                notes.name, notes.n_notes, notes.fingerprint, self._folder.location, self._public, internal
            ),
        )
        self.stage.record(external.TABLE, notes.fingerprint, is_staged=False)
        for name in self._public:
            if not self._is_whole(name, name):
                self._folder.move(self._work_name(name), name)

    def close(self) -> None:
        super().close()
        self._folder.remove(_EXCHANGE)

    def _kept(self, name: str, write: Callable[[str], None]) -> str:
        """Where the table is, once it has been written by this build or an earlier one."""
        folder = name if self._is_whole(name, name) else self._work_name(name)
        if not self._is_whole(name, folder):
            write(self._folder.place_of(folder))
            self._folder.touch(self._seal(name, folder))
        return self._folder.place_of(folder)

    def _read_all(self, location: str) -> None:
        log.info("Reading %s notes", f"{self._notes.n_notes:,}")
        self.extract(self._notes.rows, location)
        self._written.update(READ_TABLES)

    def _write(self, model: Model, location: str) -> None:
        self.query(model).write.parquet(location, mode="overwrite")
        self._written.add(model.name)

    def _work_name(self, name: str) -> str:
        return f"{_WORK}/{name}-{self.plan.fingerprints[name]}"

    def _seal(self, name: str, folder: str) -> str:
        """An empty file, which readers of Parquet pass over."""
        return f"{folder}/_{self.plan.fingerprints[name]}"

    def _is_whole(self, name: str, folder: str) -> bool:
        return self._folder.has(self._seal(name, folder))
