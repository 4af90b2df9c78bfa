"""Tells the formats of NLP output apart, and a folder's output from its other files."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from etl.readers.bad_rows import BadRows
from etl.readers.header import Wanted
from etl.readers.nlp import ctakes, medcat, medlee, metamap, tables
from etl.readers.nlp.parsing import json_start, skipping_unreadable
from etl.readers.nlp.rows import Document, OutputFile
from etl.readers.streams import read_start
from etl.readers.table import header_names, table_format


@dataclass(frozen=True)
class Format:
    name: str  # as --format takes it
    read: Callable[[OutputFile], Iterator[Document]]
    is_table: bool = False


MEDLEE = Format("medlee", medlee.read_medlee)
XMI = Format("ctakes", ctakes.read_xmi)
CTAKES_JSON = Format("ctakes-json", ctakes.read_rest_json)
MMI = Format("mmi", metamap.read_mmi)
METAMAP_JSON = Format("metamap-json", metamap.read_metamap_json)
MEDCAT = Format("medcat", medcat.read_medcat)
NOTE_NLP = Format("omop", tables.read_note_nlp, is_table=True)
PLAIN_TABLE = Format("table", tables.read_plain_table, is_table=True)
FORMATS = {
    format.name: format for format in (MEDLEE, XMI, CTAKES_JSON, MMI, METAMAP_JSON, MEDCAT, NOTE_NLP, PLAIN_TABLE)
}

_XML_SIGNS = {r"<medlee\b": MEDLEE, r"<(\w+:)?XMI\b": XMI}
_JSON_SIGNS = {
    r'"(AllDocuments|evlist)"\s*:|\A\[\s*\]\s*\Z': METAMAP_JSON,
    r'"(conceptAttributes|[A-Z]\w+Mention)"\s*:\s*\[': CTAKES_JSON,
    r'"(entities|annotations)"\s*:\s*[{\[]|"medcat_info"\s*:': MEDCAT,
}
_TABLE_SIGN = re.compile(r"(note|doc|document)[\W_]{0,3}(id|nlp)|start[\W_]{0,3}char", re.IGNORECASE)
_TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".parquet", ".xlsx")
_SUFFIXES = (".xml", ".xmi", ".json", ".mmi", *_TABLE_SUFFIXES)
# MedCAT's service repeats the whole note before its first annotation.
_CHARACTERS_SEARCHED = 1 << 20


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def recognise(path: Path, encoding: str) -> Format | None:
    """By content. The name decides only for a file that is empty or broken from its start."""
    if table_format(path, encoding) in ("parquet", "xlsx"):
        return _table_layout(path, encoding)
    start = read_start(path, encoding, _CHARACTERS_SEARCHED).lstrip()
    signs = _XML_SIGNS if start.startswith("<") else _JSON_SIGNS if json_start(start).startswith(("{", "[")) else {}
    for sign, format in signs.items():
        if re.search(sign, start):
            return format
    if metamap.MMI_RECORD.search(start[:4096]):
        return MMI
    if by_name := {".mmi": MMI, ".xmi": XMI}.get(suffix_of(path)):
        return by_name
    # Looking for a header in each of a folder's notes would be slow.
    return _table_layout(path, encoding) if _TABLE_SIGN.search(start) and not start.startswith("<") else None


def recognise_in_folder(path: Path, encoding: str, chosen: Format | None, bad_rows: BadRows) -> Format | None:
    """None for a foreign file. Notes, logs and pictures need not even be text."""
    has_output_suffix = suffix_of(path) in _SUFFIXES
    with skipping_unreadable(path, bad_rows if has_output_suffix else BadRows(skip=True)):
        found = recognise(path, encoding)
        if chosen and found is None and has_output_suffix:
            return chosen if chosen.is_table == (suffix_of(path) in _TABLE_SUFFIXES) else None
        return found if chosen in (None, found) else None
    return None


def _table_layout(path: Path, encoding: str) -> Format | None:
    columns = tables.PLAIN_COLUMNS | tables.OMOP_COLUMNS
    found = Wanted(columns).matches(header_names(path, columns, encoding=encoding)).keys()
    if found & {"note_nlp_concept_id", "lexical_variant"}:
        return NOTE_NLP
    # A table with a column missing is still taken for one, so that the user is told which.
    is_plain = "concept_id" in found and ("note_id" in found or "start_char" in found)
    return PLAIN_TABLE if is_plain or found >= {"note_id", "start_char", "category"} else None
