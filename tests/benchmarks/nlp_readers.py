"""Each NLP reader's speed on made-up output: python -m tests.benchmarks.nlp_readers

With ETL_DATA set, the real samples in its formats folder are read too.
"""

import os
import tempfile
import time
from pathlib import Path

from etl.database import scratch_database
from etl.load.nlp import load_nlp
from etl.readers.bad_rows import BadRows
from etl.readers.nlp.formats import recognise_in_folder
from etl.readers.nlp.modifiers import Modifiers
from etl.readers.nlp.rows import OutputFile
from etl.settings import read_settings
from tests.nlp_samples import WRITERS

NOTE = "She has had a cough for a week, with no fever.\nThere is some chest pain on walking.\n" * 30
N_NOTES = 1000


def read_all(files):
    modifiers = Modifiers()
    for file, format in files:
        for _ in format.read(OutputFile(file, "utf-8", BadRows(), modifiers)):
            pass


def load_all(folder):
    with scratch_database(read_settings()) as database:
        database.execute(
            "INSERT INTO notes (note_id, text, text_hash, note_key, load_id) SELECT i, ?, '', i, 0 FROM range(?) t(i)",
            [NOTE, N_NOTES],
        )
        load_nlp(database, folder)


def output_files(folder):
    found = ((file, recognise_in_folder(file, "utf-8", None, BadRows())) for file in sorted(folder.iterdir()))
    return [(file, format) for file, format in found if format]


def megabytes_a_second(files, work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return sum(file.stat().st_size for file, _ in files) / 1e6 / (time.perf_counter() - started)


def main():
    print(f"{'format':<16}{'read MB/s':>10}{'load MB/s':>10}")
    for write, suffix in WRITERS.items():
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            if suffix == ".csv":
                (folder / "all.csv").write_text(write(NOTE, range(N_NOTES)), encoding="utf-8")
            else:
                content = write(NOTE)
                for number in range(N_NOTES):
                    (folder / f"{number}{suffix}").write_text(content, encoding="utf-8")
            files = output_files(folder)
            read, load = megabytes_a_second(files, read_all, files), megabytes_a_second(files, load_all, folder)
            print(f"{write.__name__:<16}{read:>10.1f}{load:>10.1f}")
    for tool in ("medlee", "ctakes", "metamap", "medcat") if "ETL_DATA" in os.environ else ():
        files = output_files(Path(os.environ["ETL_DATA"], "formats", tool)) * 50
        print(f"{'real ' + tool:<16}{megabytes_a_second(files, read_all, files):>10.1f}")


if __name__ == "__main__":
    main()
