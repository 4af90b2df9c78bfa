"""Loads another NLP system's output: one file, or a folder of them."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import xxhash

from etl.database import Database
from etl.errors import EtlError
from etl.load.ledger import Load, content_hash, has_lost_rows, record_load
from etl.load.nlp_note_ids import Names, names_of_document
from etl.load.nlp_staging import Staging
from etl.progress import Progress
from etl.readers.nlp.formats import FORMATS, Format, recognise, recognise_in_folder, suffix_of
from etl.readers.nlp.modifiers import Modifiers
from etl.readers.nlp.rows import Document, OutputFile
from etl.readers.notes import visible_files
from etl.readers.streams import check_encoding
from etl.readers.table import check_format

_MOST_VALUES_NAMED = 10
_REMARKS = {
    "documents": "{:,} document(s)",
    "replaced": "{:,} document(s) replace the same tool's earlier output",
    "erased": "{:,} document(s) of removed patients left out",
    "uncoded": "{:,} finding(s) without a concept code left out",
    "repeated": "{:,} repeated mention(s) left out",
    "misfit": "{:,} mention(s) kept without offsets, as theirs cannot be read or do not fit the note",
}


def load_nlp(
    database: Database,
    path: Path,
    *,
    format: str | None = None,
    encoding: str = "utf-8",
    id_prefix: str = "",
    modifiers: Path | None = None,
    skip_bad_rows: bool = False,
) -> Load:
    """`modifiers` is the site's own table of modifier values and the flags that they stand for."""
    check_format(format, list(FORMATS))
    check_encoding(encoding)
    chosen = FORMATS.get(format or "")
    site_table = Path(modifiers) if modifiers else None

    def fill(load: Load) -> None:
        meanings, staging = Modifiers(site_table), Staging(database, id_prefix)
        foreign: Counter[str] = Counter()
        unmatched: dict[str, None] = {}
        for file, its_format in _output_files(load, encoding, chosen, foreign):
            documents = its_format.read(OutputFile(file, encoding, load.bad_rows, meanings))
            for document, names in _with_names(documents, its_format, file, path):
                if not staging.add(document, names, its_format.is_table):
                    unmatched[file.name] = None
        load.n_rows = staging.store(load.load_id)
        load.remarks += [remark.format(staging.counts[key]) for key, remark in _REMARKS.items() if staging.counts[key]]
        if unmatched:
            load.remarks.append(
                f"{staging.counts['unmatched']:,} document(s) match no loaded note and stand alone, such as in "
                f"{', '.join(islice(unmatched, 3))} (to join them, load their notes and then this again)"
            )
        if meanings.unknown:
            load.remarks.append(f"unknown values ignored (--modifiers can map them): {_listed(meanings.unknown)}")
        if foreign:
            load.remarks.append(f"{foreign.total():,} other file(s) skipped: {_listed(foreign)}")

    options = {
        "format": format,
        "encoding": encoding,
        "id_prefix": id_prefix,
        "modifiers": site_table and content_hash(site_table),
        # Two notes can have the same output, and then only the file's name tells them apart.
        "name": path.is_file() and _name_hash(path, encoding, chosen),
    }
    return record_load(
        database,
        "nlp",
        path,
        options,
        fill,
        skip_bad_rows=skip_bad_rows,
        is_outdated=lambda load_id: _is_outdated(database, load_id),
    )


def _name_hash(path: Path, encoding: str, chosen: Format | None) -> str | None:
    """Hashed, since a file may be named after a patient. A table names its own notes."""
    found = chosen or recognise(path, encoding)
    return None if found and found.is_table else xxhash.xxh3_64_hexdigest(path.name.encode(errors="replace"))


def _is_outdated(database: Database, load_id: int) -> bool:
    """Whether later output replaced some of the load, or later notes may belong to its documents."""
    return has_lost_rows(database, load_id, "loaded_mentions") or bool(
        database.rows(
            r"""
            SELECT 1 FROM loaded_documents AS documents
            JOIN notes ON regexp_replace(notes.note_id, '^.*/|\.txt$', '', 'g')
                = regexp_replace(documents.note_id, '^.*/|\.txt$', '', 'g')
            WHERE documents.load_id = $1 AND notes.load_id > $1
            LIMIT 1
            """,
            [load_id],
        )
    )


def _output_files(
    load: Load, encoding: str, chosen: Format | None, foreign: Counter[str]
) -> Iterator[tuple[Path, Format]]:
    """Each file with its format. The others are counted in `foreign`, by suffix."""
    path = load.path
    if not path.is_dir():
        found = chosen or recognise(path, encoding)
        if not found:
            raise EtlError(
                f"{path} is not NLP output that can be recognised. A plain table needs the columns note_id, "
                f"concept_id and category. Otherwise pass --format with one of: {', '.join(FORMATS)}."
            )
        yield path, found
        return
    # The nearest files first: they have the first claim to a note of their name.
    files = sorted(visible_files(path), key=lambda file: len(file.parts))
    progress = Progress(f"Loading {path.name}", len(files))
    for file in files:
        if found := recognise_in_folder(file, encoding, chosen, load.bad_rows):
            yield file, found
        else:
            suffix = suffix_of(file)
            foreign[suffix if len(suffix) <= 8 and suffix[1:].isalpha() else "other"] += 1
        progress.advance(1)
    if foreign.total() == len(files):
        raise EtlError(f"{path} holds no NLP output that can be recognised. Check the path, --format and --encoding.")


def _with_names(
    documents: Iterator[Document], format: Format, file: Path, root: Path
) -> Iterator[tuple[Document, Names]]:
    first_two = list(islice(documents, 2))
    for place, document in enumerate(chain(first_two, documents), start=1):
        if format.is_table:
            yield document, Names(document.given_id or "")
        else:
            needs_number = len(first_two) > 1 and not document.given_id
            yield document, names_of_document(document.given_id, file, root, place if needs_number else None)


def _listed(counts: Counter[str]) -> str:
    named = [f"{name} ({count:,})" for name, count in counts.most_common(_MOST_VALUES_NAMED)]
    n_more = len(counts) - len(named)
    return ", ".join(named) + (f" and {n_more:,} more" if n_more else "")
