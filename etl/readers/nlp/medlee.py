"""MedLEE XML. It has no offsets: findings point at the phrases of a tagged copy of the text."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from etl.readers.nlp.modifiers import Modifiers
from etl.readers.nlp.names import category_of, section_of
from etl.readers.nlp.parsing import read_xml
from etl.readers.nlp.rows import Document, Mention, OutputFile, concept_id

_CODE_TAGS = ("code", "umls")
_ASSERTING_TAGS = ("certainty", "status", "family")
_FINDING_TAGS = ("problem", "finding", "med")
_NEXT_CODE = re.compile(r"[!^](?=\w+:|C\d{7})")

Spans = dict[str, tuple[int, int]]


def read_medlee(file: OutputFile) -> Iterator[Document]:
    return file.convert(read_xml(file), lambda root: _documents(root, file.modifiers))


def _documents(root: Element, modifiers: Modifiers) -> Iterator[Document]:
    reports = list(root.iter("medlee"))
    if not reports:
        raise ValueError("not MedLEE")
    for report in reports:
        document = Document("medlee")
        pieces: list[str] = []
        length = 0
        for section in report.findall(".//section") or [report]:
            spans: Spans = {}
            for tagged_text in section.findall("tt"):
                length = _gather_text(tagged_text, pieces, length, spans)
            findings = [finding for structured in section.findall("structured") for finding in structured]
            for finding in findings:
                _add_mentions(document, finding, spans, section.get("c", ""), modifiers)
        document.text = "".join(pieces) or None
        for mention in document.mentions:
            if document.text and mention.start is not None:
                mention.text = document.text[mention.start : mention.end]
        yield document


def _gather_text(element: Element, pieces: list[str], length: int, spans: Spans) -> int:
    """Adds the element's text to `pieces`, notes where its phrases lie, and gives the new length."""
    start = length
    pieces.append(element.text or "")
    length += len(pieces[-1])
    for child in element:
        length = _gather_text(child, pieces, length, spans)
        pieces.append(child.tail or "")
        length += len(pieces[-1])
    if element.tag == "phr":
        spans[element.get("id", "")] = start, length
    return length


def _add_mentions(document: Document, finding: Element, spans: Spans, header: str, modifiers: Modifiers) -> None:
    """One mention for each code of the finding, and of the findings nested in it."""
    codes = [(finding.get(tag, ""), finding.get("idref", "")) for tag in _CODE_TAGS]
    pairs, nested = [], []
    for child in finding:
        if child.tag in _CODE_TAGS:
            codes.append((child.get("v", ""), child.get("idref") or finding.get("idref", "")))
        elif child.tag == "sectname":
            header = child.get("v", "")
        elif child.tag.endswith("descr") or child.tag in _FINDING_TAGS:
            nested.append(child)
        elif child.tag in _ASSERTING_TAGS or modifiers.knows("medlee", child.tag):
            pairs.append((child.tag, child.get("v", "")))

    # A code may be listed twice, once with more of its modifiers' phrases.
    phrases_of: dict[str, str] = {}
    for listed, phrase_ids in codes:
        for code in filter(None, _NEXT_CODE.split(listed)):
            phrases_of.setdefault(code, phrase_ids)
    if phrases_of:
        flags = modifiers.flags("medlee", tuple(pairs))
        category = category_of(finding.tag)
        section = section_of(header.removeprefix("report ").removesuffix(" item"))
        for code, phrase_ids in phrases_of.items():
            identifier, _, name = code.partition("_")
            mention = Mention(concept_id(identifier), name=name or None, category=category, section=section)
            mention.flags = flags
            if places := [spans[phrase_id] for phrase_id in phrase_ids.split() if phrase_id in spans]:
                mention.start, mention.end = min(start for start, _ in places), max(end for _, end in places)
            document.mentions.append(mention)
    elif finding.tag in _FINDING_TAGS and finding.get("v") != "demo":  # demo holds the age and sex
        document.n_uncoded += 1
    for child in nested:
        _add_mentions(document, child, spans, header, modifiers)
