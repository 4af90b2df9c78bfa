"""Finds and reads the tables of the UMLS Metathesaurus, which are pipe-separated and never quoted."""

import codecs
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import product
from pathlib import Path
from string import ascii_lowercase

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from etl.errors import EtlError
from etl.readers.bad_rows import BadRows
from etl.readers.streams import MAX_ROW_MB, open_utf8, read_lines, row_too_long

BLOCK_BYTES = 1 << 25

_CUI = r"^C[A-Z\d]\d+$"  # the NCI Metathesaurus and MedGen add their own, as CL... and CN...


@dataclass(frozen=True)
class Layout:
    n_columns: int
    positions: dict[str, int]  # of the columns that we read
    patterns: dict[str, str]  # by which a row with shifted columns is known


LAYOUTS = {
    "MRCONSO": Layout(
        18,
        {"CUI": 0, "LAT": 1, "TS": 2, "STT": 4, "ISPREF": 6, "STR": 14, "SUPPRESS": 16},
        {"CUI": _CUI, "SUPPRESS": "^[NOEY]?$"},
    ),
    "MRSTY": Layout(6, {"CUI": 0, "TUI": 1}, {"CUI": _CUI, "TUI": r"^T\d{3}$"}),
    "MRREL": Layout(16, {"CUI1": 0, "REL": 3, "CUI2": 4, "SUPPRESS": 14}, {"CUI1": _CUI, "CUI2": _CUI}),
}
_FILE_NAME = re.compile(rf"({'|'.join(LAYOUTS)})\.RRF(?:\.(?!gz$)([a-z]{{2}}))?(?:\.gz)?", re.IGNORECASE)


@dataclass(frozen=True)
class RrfTable:
    name: str
    parts: list[Path]

    def listed_row_count(self) -> int | None:
        """What the MRFILES beside the table says, if there is one."""
        for file in self.parts[0].parent.iterdir():
            if file.name.upper() in ("MRFILES.RRF", "MRFILES.RRF.GZ") and _FILE_NAME.fullmatch(self.parts[0].name):
                listed = rf"{self.name}\.RRF[^|]*\|(?:[^|]*\|){{3}}(\d+)"
                counts = [int(found[1]) for _, line in read_lines(file, "utf-8") if (found := re.match(listed, line))]
                return sum(counts) if counts else None
        return None

    def read(self, bad_rows: BadRows) -> Iterator[pa.Table]:
        """The good rows, block by block. A row may begin in one part and end in the next."""
        rest = b""
        for part in self.parts:
            first_row = 1
            with open_utf8(part, "utf-8") as stream:
                while block := stream.read(BLOCK_BYTES):
                    data = rest + block
                    end = data.rfind(b"\n") + 1
                    rest = data[end:]
                    if len(rest) > MAX_ROW_MB << 20:
                        raise row_too_long(part, first_row)
                    if end:
                        rows, n_lines = _parse(data[:end], self.name, part, first_row, bad_rows)
                        first_row += n_lines
                        yield rows
        if rest.strip():
            if len(self.parts) > 1:
                raise EtlError(f"{part} ends in the middle of a row, so a later part is missing. Put it beside it.")
            yield _parse(rest + b"\n", self.name, part, first_row, bad_rows)[0]


def find_tables(path: Path) -> list[RrfTable]:
    """Those anywhere under a folder, or the one that a file is, or is a part of."""
    if path.is_dir():
        return _tables_under(path)
    if not path.exists():
        raise EtlError(f"{path} does not exist. Check the path.")
    named = _FILE_NAME.fullmatch(path.name)
    if not named:
        return [RrfTable(_name_by_content(path), [path])]
    name = named[1].upper()
    return [_split_table(name, _files_by_table(path.parent.iterdir())[name]) if named[2] else RrfTable(name, [path])]


def _tables_under(folder: Path) -> list[RrfTable]:
    tables = []
    for name, files in _files_by_table(folder.rglob("*")).items():
        if len(places := sorted({str(file.parent) for file in files})) > 1:
            raise EtlError(f"{folder} holds {name} in both {places[0]} and {places[1]}. Name one of those folders.")
        whole = [file for file in files if not _part_letters(file)]
        tables.append(RrfTable(name, whole[:1]) if whole else _split_table(name, files))
    if not tables:
        raise EtlError(
            f"{folder} holds no MRCONSO.RRF, MRSTY.RRF or MRREL.RRF. Name the release's META folder; "
            "if it has only .zip or .nlm files, unzip those first."
        )
    return tables


def _files_by_table(files: Iterator[Path]) -> dict[str, list[Path]]:
    by_table = defaultdict(list)
    for file in sorted(file for file in files if _FILE_NAME.fullmatch(file.name)):
        by_table[file.name.partition(".")[0].upper()].append(file)
    return by_table


def _part_letters(file: Path) -> str:
    named = _FILE_NAME.fullmatch(file.name)
    return (named[2] or "").lower() if named else ""


def _split_table(name: str, files: list[Path]) -> RrfTable:
    parts = {letters: file for file in files if (letters := _part_letters(file))}
    # A table is never split into one part.
    expected = list(map("".join, product(ascii_lowercase, repeat=2)))[: max(len(parts), 2)]
    for letters in expected:
        if letters not in parts:
            raise EtlError(f"{files[0].parent} lacks part {name}.RRF.{letters}. Put all the parts in one folder.")
    return RrfTable(name, [parts[letters] for letters in expected])


def _name_by_content(path: Path) -> str:
    with open_utf8(path, "utf-8") as stream:
        start = stream.read(200).decode("utf-8-sig", "replace")
    first_rows = {
        "MRCONSO": r"C\w+\|[A-Z]{3}\|[PS]\|",
        "MRSTY": r"C\w+\|T\d{3}\|[A-Z][\d.]*\|",
        "MRREL": r"C\w+\|\w*\|\w*\|[A-Z]{2,3}\|C\w+\|",
    }
    for name, first_row in first_rows.items():
        if re.match(first_row, start):
            return name
    raise EtlError(f"{path} is not MRCONSO, MRSTY or MRREL. Name one of those files, or the folder that holds them.")


def _parse(data: bytes, name: str, path: Path, first_row: int, bad_rows: BadRows) -> tuple[pa.Table, int]:
    """The good rows of whole lines, and the number of lines. Only a block with an odd row is read line by line."""
    layout = LAYOUTS[name]
    widths = range(max(layout.positions.values()) + 1, layout.n_columns + 2)  # empty cells at the end may be cut
    width = data.count(b"|", 0, data.index(b"\n")) + 1
    try:
        if width in widths:
            rows = _parse_with_arrow(data, layout, width)
            fits = (pc.match_substring_regex(rows[column], pattern) for column, pattern in layout.patterns.items())
            if pc.all(reduce(pc.and_, fits)).as_py():
                return rows, len(rows)
    except pa.ArrowInvalid:
        pass

    lines = data.removeprefix(codecs.BOM_UTF8).split(b"\n")[:-1]
    checks = [(layout.positions[column], re.compile(pattern).match) for column, pattern in layout.patterns.items()]
    good = []
    for number, line in enumerate(lines, start=first_row):
        try:
            cells = line.decode().rstrip("\r").split("|")
        except UnicodeError:
            bad_rows.report(path, number, "the row is not UTF-8, as UMLS files are")
            continue
        if len(cells) in widths and all(fits(cells[position]) for position, fits in checks):
            good.append(cells)
        elif line.strip():
            bad_rows.report(path, number, f"the row does not have the {layout.n_columns} columns of {name}")
    columns = {column: [cells[position] for cells in good] for column, position in layout.positions.items()}
    return pa.table(columns, pa.schema(dict.fromkeys(columns, pa.string()))), len(lines)


def _parse_with_arrow(data: bytes, layout: Layout, width: int) -> pa.Table:
    names = {position: column for column, position in layout.positions.items()}
    return pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(column_names=[names.get(position, str(position)) for position in range(width)]),
        pyarrow.csv.ParseOptions(delimiter="|", quote_char=False, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(layout.positions, pa.string()), include_columns=list(layout.positions)
        ),
    )
