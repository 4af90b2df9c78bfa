"""The `etl` command: thin Typer commands over `etl.Warehouse`."""

import gc
import io
import logging
import sys

# Importing a module adds its commands.
from etl.cli import abbreviations, building, demo, loading, mentions, pairs, reading, report  # noqa: F401
from etl.cli.common import app
from etl.errors import EtlError
from etl.progress import log

# Help lists commands in the order of use, whichever module they are in.
_ORDER = ("demo", "run", "build", "show", "explain", "sql", "export", "report", "status", "train")
app.registered_commands.sort(
    key=lambda command: _ORDER.index(command.name or getattr(command.callback, "__name__", ""))
)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Importing numba and compiling the vocabulary make millions of objects that all stay alive.
    gc.set_threshold(200_000)
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    try:
        app()
    except EtlError as error:
        sys.exit(f"Error: {error}")
    finally:
        gc.freeze()  # spares the exit a last search of them all
