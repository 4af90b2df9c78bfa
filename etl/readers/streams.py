"""Opens input files, gzipped or not, as UTF-8, and words what goes wrong in reading them."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from etl.errors import EtlError

# Bounds the memory that a line without an end, or a quote that never closes, can take.
MAX_ROW_MB = 64


@contextmanager
def open_utf8(path: Path, encoding: str) -> Iterator[pa.NativeFile]:
    """The file's text as UTF-8 bytes. Input that is said to be UTF-8 passes through unchecked."""
    compression = "gzip" if path.suffix.lower() == ".gz" else None
    with explained(path, encoding), pa.input_stream(path, compression=compression) as stream:
        yield pa.transcoding_input_stream(stream, check_encoding(encoding), "utf-8")


def read_start(path: Path, encoding: str, size: int = 1 << 20) -> str:
    """The first characters, without a byte order mark."""
    with open_utf8(path, encoding) as stream:
        text = codecs.getincrementaldecoder("utf-8-sig")().decode(stream.read(size))
    if "\0" in text[:4] or text.startswith("ï»¿"):  # UTF-16, or UTF-8's mark read as something else
        raise _wrong_encoding(path, encoding)
    return text


def read_lines(path: Path, encoding: str) -> Iterator[tuple[int, str]]:
    """Each line that is not blank, with its number."""
    number, rest = 0, b""
    with open_utf8(path, encoding) as stream:
        while (block := stream.read(1 << 22)) or rest:
            lines = (rest + block).splitlines(keepends=True)
            rest = lines.pop() if block else b""
            for line in lines:
                number += 1
                if text := line.removeprefix(codecs.BOM_UTF8).decode().strip():
                    yield number, text
            if len(rest) > MAX_ROW_MB << 20:
                raise row_too_long(path, number + 1)


def check_encoding(encoding: str) -> str:
    try:
        "a".encode(encoding)
    except (LookupError, UnicodeError):
        raise EtlError(
            f"There is no encoding named {encoding!r}. Pass --encoding utf-8, cp1252, latin-1 or utf-16."
        ) from None
    return encoding


def row_too_long(path: Path, row: int) -> EtlError:
    return EtlError(
        f"{path}, row {row}: the row is longer than the limit of {MAX_ROW_MB} MB. "
        "Look there for a quote that is never closed, or split the note."
    )


@contextmanager
def explained(path: Path, encoding: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise _wrong_encoding(path, encoding) from None
    except FileNotFoundError:
        raise EtlError(f"{path} does not exist. Check the path.") from None
    except PermissionError:
        raise EtlError(f"{path} cannot be read. Check its permissions.") from None
    except OSError:
        if path.is_dir():
            raise EtlError(f"{path} is a folder. Name the files in it instead.") from None
        raise EtlError(f"{path} is damaged or cut short. Copy or export it again.") from None


def _wrong_encoding(path: Path, encoding: str) -> EtlError:
    return EtlError(
        f"{path} is not {encoding} text. Name its encoding, such as --encoding cp1252 (Windows), "
        "--encoding utf-16 or --encoding utf-8."
    )
