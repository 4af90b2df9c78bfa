"""The Parquet folders through which tables pass between DuckDB and Spark, and in which they stay on a cluster."""

import re
import shutil
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import xxhash
from pyspark.sql import SparkSession

from etl.database import Database


def scratch_root(database: Database) -> Path:
    return Path(database.settings["spark.scratch"] or database.path.parent).resolve()


@contextmanager
def scratch_folder(database: Database) -> Iterator[Path]:
    """It holds patient data, so only its owner can enter, and it is removed whatever happens."""
    # Always the same name, and that of a spill folder, so that what a kill leaves is cleared by the next build.
    number = xxhash.xxh32_intdigest(f"{socket.gethostname()}{database.path.resolve()}".encode())
    folder = scratch_root(database) / f"{database.path.name}.tmp0{number}"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(mode=0o700, parents=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def uri(path: Path) -> str:
    """Without the scheme, a cluster would look in its own file system. Hadoop wants no %-escapes."""
    return "file:///" + path.resolve().as_posix().lstrip("/")


def without_globs(location: str) -> str:
    """Spark reads a location as a pattern, but writes to it as it stands."""
    return re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", location)


class ClusterFolder:
    """A folder on any file system that Spark can reach. Names are relative to it."""

    def __init__(self, spark: SparkSession, location: str) -> None:
        self.location = location
        java: Any = spark._jvm
        self._hadoop = java.org.apache.hadoop.fs
        options = spark._jsparkSession.sessionState().newHadoopConf()
        self._files = self._path("").getFileSystem(options)
        if not self.has(""):
            self._files.mkdirs(self._path(""), self._hadoop.permission.FsPermission("700"))

    def place_of(self, name: str) -> str:
        return f"{self.location}/{name}"

    def has(self, name: str) -> bool:
        return bool(self._files.exists(self._path(name)))

    def names_in(self, name: str) -> list[str]:
        return [entry.getPath().getName() for entry in self._files.listStatus(self._path(name))]

    def touch(self, name: str) -> None:
        self._files.create(self._path(name)).close()

    def remove(self, name: str) -> None:
        self._files.delete(self._path(name), True)

    def move(self, name: str, new_name: str) -> None:
        self.remove(new_name)
        if not self._files.rename(self._path(name), self._path(new_name)):
            raise OSError(None, None, self.place_of(new_name))

    def upload(self, path: Path, name: str) -> None:
        self._files.copyFromLocalFile(True, True, self._hadoop.Path(uri(path)), self._path(name))

    def download(self, name: str, path: Path) -> None:
        self._files.copyToLocalFile(False, self._path(name), self._hadoop.Path(uri(path)), True)

    def _path(self, name: str) -> Any:
        return self._hadoop.Path(self.place_of(name))
