"""Parses XML and JSON within limits. The parsers' own messages can quote a note, so none is passed on."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from etl.errors import EtlError
from etl.readers.bad_rows import BadRows
from etl.readers.nlp.rows import OutputFile
from etl.readers.streams import open_utf8, read_lines, read_start

MAX_DOCUMENT_MB = 256
MAX_XML_DEPTH = 100

_CHUNK = 1 << 20
# Numbers stay as they are spelled, since they may be ids.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)
_HAS_SURROGATES = re.compile(r"\\u[dD][89a-fA-F]")
_ESCAPE_OR_LONE_SURROGATE = re.compile(r"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..", re.IGNORECASE)
# MetaMap prints its command line first.
_BEFORE_JSON = re.compile(r"(?:[^\s{\[].*metamap.*)?\s*", re.IGNORECASE)
_SPACE = re.compile(r"\s*")


def read_xml(file: OutputFile) -> Iterator[tuple[None, ElementTree.Element]]:
    """The root element, unless the file is bad."""
    text = _whole_text(file)
    if text is None:
        return
    try:
        root = _parse_xml(text.lstrip())
    except ElementTree.ParseError as error:
        file.bad_rows.report(file.path, error.position[0], "the XML is malformed or cut short")
    except _Refused as refusal:
        file.bad_rows.report(file.path, None, str(refusal))
    else:
        yield None, root


def read_json(file: OutputFile) -> Iterator[tuple[int | None, Any]]:
    """Each value with its line: the file's one value, several in a row, or those of JSON Lines."""
    start = read_start(file.path, file.encoding, 1 << 16)
    if {".jsonl", ".ndjson"} & set(file.path.suffixes) or re.match(r"[{\[].*[}\]]\r?\n[{\[]", start):
        for number, line in read_lines(file.path, file.encoding):
            yield from _json_values(file, line, number)
    elif (text := _whole_text(file)) is not None:
        yield from _json_values(file, text, 1)


@contextmanager
def skipping_unreadable(path: Path, bad_rows: BadRows) -> Iterator[None]:
    """With --skip-bad-rows, one unreadable file does not stop a folder."""
    try:
        yield
    except EtlError:
        if not bad_rows.skip:
            raise
        bad_rows.report(path, None, "the file is damaged, or is in another encoding")


def json_start(start: str) -> str:
    """The text from where its JSON should begin."""
    return start[_skip(_BEFORE_JSON, start, 0) :]


class _Refused(Exception):
    pass


def _parse_xml(text: str) -> ElementTree.Element:
    if "<!DOCTYPE" in text:
        raise _Refused("the XML has a DOCTYPE, which is refused because its entities can expand without limit")
    parser: Any = ElementTree.XMLPullParser(("start", "end"))
    depth = 0
    for at in range(0, len(text) + _CHUNK, _CHUNK):
        if at < len(text):
            parser.feed(text[at : at + _CHUNK])
        else:
            parser.close()
        for event, element in parser.read_events():
            if event == "end":
                depth -= 1
                last_closed = element
            elif (depth := depth + 1) > MAX_XML_DEPTH:
                raise _Refused(f"the XML nests deeper than the limit of {MAX_XML_DEPTH} levels")
    return last_closed


def _json_values(file: OutputFile, text: str, line: int) -> Iterator[tuple[int, Any]]:
    if _HAS_SURROGATES.search(text):
        # Half of a character cannot be stored. Its stand-in keeps the offsets.
        text = _ESCAPE_OR_LONE_SURROGATE.sub(lambda found: found[1] or "\ufffd", text)
    first_line, counted_to, at = line, 0, _skip(_BEFORE_JSON, text, 0)
    while at < len(text):
        line += text.count("\n", counted_to, at)
        counted_to = at
        try:
            value, at = _DECODER.raw_decode(text, at)
        except json.JSONDecodeError as error:
            return file.bad_rows.report(file.path, first_line + error.lineno - 1, "the JSON is malformed or cut short")
        except RecursionError:
            return file.bad_rows.report(file.path, line, "the JSON nests too deeply, by hundreds of levels")
        yield line, value
        at = _skip(_SPACE, text, at)
    return None


def _skip(pattern: re.Pattern[str], text: str, at: int) -> int:
    found = pattern.match(text, at)
    return found.end() if found else at


def _whole_text(file: OutputFile) -> str | None:
    data, text, limit = bytearray(), None, MAX_DOCUMENT_MB << 20
    with skipping_unreadable(file.path, file.bad_rows), open_utf8(file.path, file.encoding) as stream:
        while len(data) <= limit and (block := stream.read(_CHUNK)):
            data += block
        text = data.decode("utf-8-sig") if len(data) <= limit else None
    if len(data) > limit:
        problem = f"the document is larger than the limit of {MAX_DOCUMENT_MB} MB; write one file for each note"
        file.bad_rows.report(file.path, None, problem)
    elif text is not None and not text.strip():
        file.bad_rows.report(file.path, None, "the file is empty")
        return None
    return text
