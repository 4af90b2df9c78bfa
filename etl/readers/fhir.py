"""Notes in FHIR DocumentReference resources: a bulk export's NDJSON, or a Bundle."""

import base64
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from etl.readers.bad_rows import BadRows
from etl.readers.json_lines import read_objects


class _Unusable(Exception):
    pass


def read_documents(path: Path, encoding: str, bad_rows: BadRows) -> Iterator[tuple[int, dict[str, str]]]:
    """Each resource's row and its cells. A Bundle's entries count as rows."""
    n_extra_rows = 0
    for line, record in read_objects(path, encoding, bad_rows):
        entries = _at(record, "entry") if record.get("resourceType") == "Bundle" else None
        resources = [_at(entry, "resource") for entry in entries] if isinstance(entries, list) else [record]
        for number, resource in enumerate(resources, start=line + n_extra_rows):
            try:
                yield number, _cells(resource)
            except _Unusable as problem:
                bad_rows.report(path, number, str(problem))
        n_extra_rows += max(len(resources) - 1, 0)


def _cells(resource: Any) -> dict[str, str]:
    if _at(resource, "resourceType") != "DocumentReference":
        return {"is_other_resource": "1"}
    # Superseded notes stay: some servers mark all but a patient's latest so.
    if "entered-in-error" in (resource.get("status"), resource.get("docStatus")):
        return {"is_error": "1"}
    return {
        "note_id": _string(resource, "id"),
        "patient_id": _referenced_id(resource.get("subject")),
        "encounter_id": _referenced_id(
            _at(resource, "context", "encounter", 0) or _at(resource, "context", 0)  # R4, R5
        ),
        "note_type": _string(resource, "type", "text")
        or _string(resource, "type", "coding", 0, "display")
        or _string(resource, "type", "coding", 0, "code"),
        "note_date": _string(resource, "date") or _string(resource, "context", "period", "start"),
        "text": _text(resource.get("content")),
    }


def _text(contents: Any) -> str:
    """The first plain text attachment; any others are the same document in another form."""
    for content in contents if isinstance(contents, list) else []:
        media_type = _string(content, "attachment", "contentType").lower() or "text/plain"
        data = _at(content, "attachment", "data")
        if media_type.startswith(("text/plain", "text/markdown")) and isinstance(data, str):
            charset = re.search(r'charset="?([\w-]+)', media_type)
            try:
                raw = base64.b64decode("".join(data.split()), validate=True)
                return raw.decode(charset[1] if charset else "utf-8")
            except (ValueError, LookupError):
                raise _Unusable("its attachment is not base64 of text in the charset that it names") from None
    raise _Unusable("it has no text/plain attachment with data (links, PDF, RTF and HTML are not read)")


def _referenced_id(reference: Any) -> str:
    """`7` from Patient/7, a full URL with or without a version, urn:uuid:7 or a search by identifier."""
    target = _string(reference, "reference").split("/_history/")[0].removeprefix("urn:uuid:")
    return re.split(r"[/|=]", target)[-1] or _string(reference, "identifier", "value")


def _string(value: Any, *steps: str | int) -> str:
    found = _at(value, *steps)
    return found if isinstance(found, str) else ""


def _at(value: Any, *steps: str | int) -> Any:
    try:
        for step in steps:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value
