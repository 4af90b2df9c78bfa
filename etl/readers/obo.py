"""Reads an ontology in OBO format, and gives its terms their categories."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from etl.errors import EtlError
from etl.model_files import Row, model_rows
from etl.readers.bad_rows import BadRows
from etl.readers.streams import open_utf8

CONCEPT_SCHEMA = pa.schema(
    dict.fromkeys(("source", "concept_id", "name", "category", "cui"), pa.string())
    | dict.fromkeys(("terms", "parent_ids"), pa.list_(pa.string()))
)

# Only the lines that matter, each with one group. Every new warehouse reads HPO, so this has to be quick.
_LINE = re.compile(
    r"\n(?:\[(?P<stanza>\w+)\]"
    r"|id:[ \t]*(?P<id>\S+)"
    r"|name:(?P<name>.*)"
    r'|synonym:[ \t]*"(?P<synonym>[^"\\\n]*(?:\\.[^"\\\n]*)*)"[ \t]+EXACT(?! obsolete| DEPRECATED)'
    r"|xref:[ \t]*UMLS(?:_CUI)?:(?P<cui>C\d{7}\b.*)"
    r"|is_a:[ \t]*(?P<parent>\S+)"
    r"|is_obsolete:[ \t]*(?P<obsolete>true))"
)
_COMMENT_OR_QUALIFIERS = re.compile(r"\s+(!\s.*|\{\w+=.*)")
_ESCAPE = re.compile(r"\\(.)")


@dataclass(slots=True)
class _Term:
    position: int
    id: str = ""
    name: str = ""
    cui: str | None = None
    is_obsolete: bool = False
    synonyms: list[str] = field(default_factory=list)
    parent_ids: list[str] = field(default_factory=list)


def read_obo(path: Path, bad_rows: BadRows, *, encoding: str = "utf-8", category: str | None = None) -> pa.Table:
    """One row per current term. `category` is given to every term, in place of what the hierarchy tells."""
    with open_utf8(path, encoding) as stream:
        text = "\n" + stream.read().decode("utf-8-sig")
    terms = []
    for term in _parse(text):
        if term.is_obsolete:
            continue
        if term.id and term.name:
            terms.append(term)
        else:
            bad_rows.report(path, text.count("\n", 0, term.position + 1), "the term has no id or no name")
    if not terms:
        raise EtlError(f"{path} has no [Term] with an id and a name. Download the ontology in OBO format.")

    [(prefix, _)] = Counter(term.id.partition(":")[0] for term in terms).most_common(1)
    roots = [row for row in model_rows("ontologies/roots.tsv") if row["prefix"] == prefix]
    if roots:
        # The rest are imported from other ontologies: genes, organisms, body parts.
        terms = [term for term in terms if term.id.startswith(f"{prefix}:")]
    categories = _categories(terms, roots) if roots and not category else [category] * len(terms)
    columns = [
        [roots[0]["source"] if roots else prefix.lower()] * len(terms),
        [term.id for term in terms],
        [term.name for term in terms],
        categories,
        [term.cui for term in terms],
        [
            [] if kind == "other" else list(dict.fromkeys([term.name, *term.synonyms]))
            for term, kind in zip(terms, categories, strict=True)
        ],
        [term.parent_ids for term in terms],
    ]
    return pa.table(columns, schema=CONCEPT_SCHEMA)


def _parse(text: str) -> list[_Term]:
    terms = []
    term = _Term(0)  # takes the lines of the header, and is not kept
    for line in _LINE.finditer(text):
        tag = line.lastgroup or ""
        value = line[tag]
        if tag == "synonym":
            term.synonyms.append(_unescaped(value))
        elif tag == "parent":
            term.parent_ids.append(value)
        elif tag == "stanza":
            term = _Term(line.start())
            if value == "Term":
                terms.append(term)
        elif tag == "id":
            term.id = value
        elif tag == "name":
            has_more = "!" in value or "{" in value
            term.name = _unescaped(_COMMENT_OR_QUALIFIERS.sub("", value) if has_more else value).strip()
        elif tag == "obsolete":
            term.is_obsolete = True
        # Mondo also lists broader and related CUIs, and marks the one that means the same.
        elif term.cui is None and ("MONDO:" not in value or "MONDO:equivalentTo" in value):
            term.cui = value[:8]
    return terms


def _unescaped(value: str) -> str:
    return _ESCAPE.sub(r"\1", value) if "\\" in value else value


def _categories(terms: list[_Term], roots: list[Row]) -> list[str | None]:
    children = defaultdict(list)
    for term in terms:
        for parent_id in term.parent_ids:
            children[parent_id].append(term.id)
    by_branch: dict[str, str] = {}
    for root in roots:
        by_branch |= dict.fromkeys(_descendants(root["root"], children), root["category"])
        by_branch[root["root"]] = "other"
    categories = pa.array([by_branch.get(term.id, "other") for term in terms])

    if roots[0]["category"] == "symptom":
        names = pa.array([term.name for term in terms])
        is_finding = pc.not_equal(categories, "other")
        for rule in reversed(model_rows("ontologies/names.tsv")):
            matches = pc.match_substring_regex(names, rule["pattern"], ignore_case=True)
            categories = pc.if_else(pc.and_(is_finding, matches), rule["category"], categories)
    return categories.to_pylist()


def _descendants(root: str, children: dict[str, list[str]]) -> set[str]:
    found: set[str] = set()
    generation = {root}
    while generation:
        generation = {child for parent in generation for child in children.get(parent, ())} - found
        found |= generation
    return found
