"""MedCAT JSON: what `get_entities` returns, one for each note or keyed by note id, and the service's responses."""

from collections.abc import Iterator
from typing import Any

from etl.readers.nlp.modifiers import Modifiers
from etl.readers.nlp.names import type_ids
from etl.readers.nlp.parsing import read_json
from etl.readers.nlp.rows import Document, Mention, OutputFile, concept_id, offset, optional_text

_ID_KEYS = ("note_id", "document_id", "doc_id", "id")


def read_medcat(file: OutputFile) -> Iterator[Document]:
    return file.convert(read_json(file), lambda value: _documents(value, file.modifiers))


def _documents(value: Any, modifiers: Modifiers) -> Iterator[Document]:
    if isinstance(value, dict) and "result" in value:
        value = value["result"]
    if isinstance(value, list):
        return (_document(result, None, modifiers) for result in value)
    if "entities" in value or "annotations" in value:
        return iter([_document(value, None, modifiers)])
    return (_document(result, note_id, modifiers) for note_id, result in value.items())


def _document(result: dict[str, Any], note_id: str | None, modifiers: Modifiers) -> Document:
    if result.get("success") is False:
        raise ValueError("the service failed on this note")
    # The service hands back whatever came with the note as its footer.
    details = result | (result.get("footer") or {})
    note_id = note_id or next((details[key] for key in _ID_KEYS if details.get(key)), None)
    entities = result["annotations"] if "annotations" in result else result["entities"]
    mentions = [_mention(entity, modifiers) for entity in _entities(entities)]
    return Document("medcat", mentions, optional_text(note_id), optional_text(result.get("text")))


def _entities(found: Any) -> Iterator[dict[str, Any]]:
    """Versions differ in the lists and objects that they wrap the entities in."""
    if isinstance(found, dict) and "cui" in found:
        yield found
        return
    if isinstance(found, dict) and "entities" in found:
        found = found["entities"]
    for inner in found if isinstance(found, list) else found.values():
        yield from _entities(inner)


def _mention(entity: dict[str, Any], modifiers: Modifiers) -> Mention:
    tasks = entity.get("meta_anns") or {}
    pairs = tuple((task, str(answer["value"])) for task, answer in tasks.items())
    return Mention(
        concept_id(entity["cui"]),
        offset(entity["start"]),
        offset(entity["end"]),
        optional_text(entity.get("source_value")),
        optional_text(entity.get("pretty_name")),
        semantic_types=type_ids(entity.get("type_ids") or entity.get("tuis") or ()),
        flags=modifiers.flags("medcat", pairs),
    )
