"""cTAKES: UIMA XMI, and the JSON of its REST server."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PureWindowsPath
from typing import Any
from xml.etree.ElementTree import Element

from etl.readers.nlp.modifiers import Modifiers
from etl.readers.nlp.names import category_of, section_of, type_ids
from etl.readers.nlp.parsing import read_json, read_xml
from etl.readers.nlp.rows import Document, Mention, OutputFile, concept_id, offset, optional_text

_XMI_ID = "{http://www.omg.org/XMI}id"
_ATTRIBUTES = ("polarity", "uncertainty", "conditional", "generic", "subject", "historyOf")
_UNSET = ("0", "false", "False")
_TAKES_TWO_UNITS = re.compile("[\U00010000-\U0010ffff]")

Fields = Mapping[str, Any]


def read_xmi(file: OutputFile) -> Iterator[Document]:
    return file.convert(read_xml(file), lambda root: [_xmi_document(root, file.modifiers)])


def read_rest_json(file: OutputFile) -> Iterator[Document]:
    return file.convert(read_json(file), lambda response: [_rest_document(response, file.modifiers)])


def _xmi_document(root: Element, modifiers: Modifiers) -> Document:
    by_tag = defaultdict(list)
    for element in root:
        by_tag[element.tag].append(element.attrib)
    by_kind: dict[str, list[dict[str, str]]] = defaultdict(list)
    for tag, elements in by_tag.items():
        by_kind[tag.rpartition("}")[2]] += elements
    by_id = {fields.get(_XMI_ID): fields for kind in ("UmlsConcept", "OntologyConcept") for fields in by_kind[kind]}
    arrays = {fields.get(_XMI_ID): fields.get("elements", "") for fields in by_kind["FSArray"]}
    annotations = [
        (kind, fields)
        for kind, elements in by_kind.items()
        for fields in elements
        if kind.endswith("Mention") and (category_of(kind) or "ontologyConceptArr" in fields)
    ]

    # Of several views of a note, the one with the most mentions is the note.
    uses = Counter(fields.get("sofa") for _, fields in annotations)
    sofa = max(by_kind["Sofa"], key=lambda fields: uses[fields.get(_XMI_ID)])
    document = Document("ctakes", given_id=_given_id(by_kind), text=sofa.get("sofaString"))
    segments = [
        (offset(fields.get("begin", "0")), offset(fields.get("end", "0")), section)
        for fields in by_kind["Segment"]
        if (section := section_of(fields.get("preferredText", "")) or section_of(fields.get("id", "")))
    ]
    # Java counts a character beyond the basic plane, such as an emoji, as two.
    wide = [found.start() + n_before for n_before, found in enumerate(_TAKES_TWO_UNITS.finditer(document.text or ""))]
    for kind, fields in annotations:
        references = fields.get("ontologyConceptArr", "")
        concepts = [by_id[reference] for reference in arrays.get(references, references).split()]
        start, end = offset(fields.get("begin", "0")), offset(fields["end"])
        for mention in _add_mentions(document, kind, fields, concepts, modifiers):
            if fields.get("sofa") == sofa.get(_XMI_ID):
                mention.section = next((name for first, last, name in segments if first <= start < last), None)
                mention.start, mention.end = start - bisect_left(wide, start), end - bisect_left(wide, end)
                mention.text = (document.text or "")[mention.start : mention.end] or None
    return document


def _given_id(by_kind: Mapping[str, list[dict[str, str]]]) -> str | None:
    """The path says more than an id that is only its stem."""
    given = next((fields.get("documentID") for fields in by_kind["DocumentID"]), None)
    path = next((fields.get("documentPath", "") for fields in by_kind["DocumentPath"]), "")
    file = PureWindowsPath(path)
    return path if file.suffix == ".txt" and given in (None, file.stem, file.name) else given


def _rest_document(response: Fields, modifiers: Modifiers) -> Document:
    document = Document("ctakes")
    for kind, annotations in response.items():
        for fields in annotations if kind.endswith(("Mention", "Annotation")) else ():
            for mention in _add_mentions(document, kind, fields, fields.get("conceptAttributes") or (), modifiers):
                mention.start, mention.end = offset(fields["begin"]), offset(fields["end"])
                mention.text = optional_text(fields.get("text"))
    return document


def _add_mentions(
    document: Document, kind: str, fields: Fields, concepts: Sequence[Fields], modifiers: Modifiers
) -> list[Mention]:
    """One for each concept, which cTAKES repeats for each of its source codes and types."""
    pairs = [(name, str(fields[name])) for name in _ATTRIBUTES if fields.get(name) is not None]
    if ("polarity", "0") in pairs:
        # No assertion step ran, so the other attributes are defaults too.
        pairs = [(name, value) for name, value in pairs if value not in _UNSET and value != "patient"]
    flags = modifiers.flags("ctakes", tuple(pairs))
    by_code: dict[str, Mention] = {}
    for concept in concepts:
        code = concept_id(concept.get("cui") or f"{concept['codingScheme']}:{concept['code']}")
        mention = by_code.setdefault(code, Mention(code, category=category_of(kind), flags=flags))
        mention.name = mention.name or optional_text(concept.get("preferredText"))
        mention.semantic_types = type_ids([*mention.semantic_types, concept.get("tui") or ""])
    document.n_uncoded += not concepts
    document.mentions += by_code.values()
    return list(by_code.values())
