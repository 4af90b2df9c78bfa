"""NLP output as a table: OMOP's NOTE_NLP, and a plain table with the columns of `mentions`."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from etl.readers.nlp.modifiers import FLAG_NAMES, Modifiers, Pairs
from etl.readers.nlp.names import category_of, section_of
from etl.readers.nlp.rows import Document, Mention, OutputFile, concept_id, offset
from etl.readers.table import read_table

_WHOSE = {
    "note_id": ["document_id", "doc_id"],
    "patient_id": ["person_id", "subject_id"],
    "encounter_id": ["visit_occurrence_id", "hadm_id"],
}
PLAIN_COLUMNS = {
    **_WHOSE,
    "concept_id": ["cui", "code"],
    "category": [],
    "name": ["concept_name", "preferred_name"],
    "start_char": ["start", "begin"],
    "end_char": ["end"],
    "text": ["matched_text"],
    "section": [],
    **{flag: [flag.removeprefix("is_")] for flag in FLAG_NAMES},
    "cue": [],
    "source": [],
}
OMOP_COLUMNS = {
    **_WHOSE,
    "note_nlp_concept_id": [],
    "note_nlp_source_concept_id": [],
    "offset": ["note_offset"],
    "lexical_variant": [],
    "nlp_system": [],
    "term_exists": [],
    "term_temporal": [],
    "term_modifiers": [],
}

_MISSING = pa.array(["", "NULL", "null", "NA", "N/A", "#N/A", "NaN", "nan", "None", "\\N"])
_OMOP_OFFSET = re.compile(r"[\[({A-Za-z\"=: ]*(\d{1,9})(?:\.0)?(?:[^\d.]+(\d{1,9}))?[\])}]?")
_HAS_THOUSANDS = re.compile(r"\d{1,3}[,\s]\d{3}")
_FITS_NO_NOTE = -1
_VERSION = re.compile(r"([\s_(-]+(v|version ?)?\d|v?\d+\.\d).*")

Cells = dict[str, str]  # only those that are filled


class _BadCell(Exception):
    pass


def read_plain_table(file: OutputFile) -> Iterator[Document]:
    rows = _rows(file, PLAIN_COLUMNS, ("note_id", "concept_id", "category"))
    return _documents(file, rows, lambda cells: cells.get("source", "table"), _plain_mention)


def read_note_nlp(file: OutputFile) -> Iterator[Document]:
    rows = _rows(file, OMOP_COLUMNS, ("note_id", "note_nlp_concept_id"))
    return _documents(file, rows, lambda cells: _tool_name(cells.get("nlp_system", "")), _omop_mention)


def _rows(
    file: OutputFile, columns: Mapping[str, Sequence[str]], required: Sequence[str]
) -> Iterator[tuple[int, Cells]]:
    for batch in read_table(file.path, columns, required, bad_rows=file.bad_rows, encoding=file.encoding):
        filled = {name: _tidy(batch[name], name) for name in columns if batch[name].null_count < len(batch)}
        for number, *values in zip(batch["row_number"].to_pylist(), *filled.values(), strict=True):
            yield number, {name: value for name, value in zip(filled, values, strict=True) if value}


def _tidy(cells: pa.Array, column: str) -> list[str]:
    cells = pc.utf8_trim(cells, " \t\r\n\xa0\0")
    if column not in ("text", "lexical_variant"):  # NA may be sodium
        cells = pc.if_else(pc.is_in(cells, _MISSING), "", cells)
    return cells.to_numpy(zero_copy_only=False).tolist()


def _documents(
    file: OutputFile,
    rows: Iterator[tuple[int, Cells]],
    source_of: Callable[[Cells], str],
    mention_of: Callable[[Cells, Modifiers], Mention | None],
) -> Iterator[Document]:
    """One for each run of rows of a note. A note's rows need not be together."""
    document, whose = None, None
    for number, cells in rows:
        try:
            if "note_id" not in cells:
                raise _BadCell("it has no note_id")
            mention = mention_of(cells, file.modifiers)
        except _BadCell as problem:
            file.bad_rows.report(file.path, number, str(problem))
            continue
        key = source_of(cells), cells["note_id"], cells.get("patient_id"), cells.get("encounter_id")
        if document is None or key != whose:
            if document:
                yield document
            document, whose = Document(key[0], given_id=key[1], patient_id=key[2], encounter_id=key[3]), key
        if mention:
            document.mentions.append(mention)
        else:
            document.n_uncoded += 1
    if document:
        yield document


def _plain_mention(cells: Cells, modifiers: Modifiers) -> Mention:
    if "concept_id" not in cells:
        raise _BadCell("it has no concept_id")
    try:
        start, end = (offset(cells[name]) if name in cells else None for name in ("start_char", "end_char"))
    except ValueError:
        raise _BadCell("its start_char or end_char is not a whole number of characters") from None
    flags = modifiers.flags("table", tuple((flag, cells[flag]) for flag in FLAG_NAMES if flag in cells))
    kind, section = cells.get("category", ""), cells.get("section")
    category = category_of(kind)
    if kind and not category:
        modifiers.count_unknown_category(kind)
    return Mention(
        concept_id(cells["concept_id"]),
        start,
        end,
        cells.get("text"),
        cells.get("name"),
        category,
        section=section and (section_of(section) or section),
        flags=flags._replace(cue=cells.get("cue")),
    )


@lru_cache(maxsize=1024)
def _tool_name(system: str) -> str:
    """Without its version, so that a newer one's output replaces the older's."""
    return _VERSION.sub("", system.lower()) or "omop"


def _omop_mention(cells: Cells, modifiers: Modifiers) -> Mention | None:
    ids = [cells.get(name, "0").removesuffix(".0") for name in ("note_nlp_concept_id", "note_nlp_source_concept_id")]
    if not all(map(str.isdecimal, ids)):
        raise _BadCell("its concept id is not a whole number")
    number = int(ids[0][:20]) or int(ids[1][:20])
    if not number:
        return None
    mention = Mention(f"OMOP:{number}", text=cells.get("lexical_variant"))
    if "offset" in cells:
        mention.start, mention.end = _omop_span(cells["offset"], mention.text or "")

    pairs = _modifier_pairs(cells.get("term_modifiers", ""))
    pairs += tuple((name, cells[name]) for name in ("term_temporal",) if name in cells)
    flags = modifiers.flags("omop", pairs)
    # term_exists is false for any of several reasons, so it only settles what the modifiers leave open.
    if "term_exists" in cells:
        exists = modifiers.flags("omop", (("term_exists", cells["term_exists"]),))
        is_explained = flags.is_negated or flags.is_uncertain or flags.is_hypothetical or flags.is_family
        if not exists.is_negated:
            flags = exists._replace(**{name: said for name, said in flags._asdict().items() if said is not None})
        elif not is_explained and flags.is_negated is None:
            flags = flags._replace(is_negated=True, cue=exists.cue)
        elif not is_explained:
            flags = flags._replace(is_uncertain=True, cue=exists.cue)
    mention.flags = flags
    return mention


def _omop_span(cell: str, text: str) -> tuple[int, int | None]:
    """The field has no fixed syntax: a start, or a start and an end."""
    span = _OMOP_OFFSET.fullmatch(cell)
    if not span:
        return _FITS_NO_NOTE, None
    start, end = int(span[1]), int(span[2]) if span[2] else None
    # 1,204 may be one number.
    is_ambiguous = _HAS_THOUSANDS.fullmatch(cell) and end != start + len(text)
    return (_FITS_NO_NOTE, None) if is_ambiguous else (start, end)


@lru_cache(maxsize=4096)
def _modifier_pairs(text: str) -> Pairs:
    """From `negated=no, subject=family`, the same as JSON, or bare traits such as `NEGATION SYMPTOM`."""
    pairs: list[tuple[str, str]] = []
    for part in re.split(r"[,;|]|\s+(?=\w+=)", re.sub(r"""["'{}\[\]]""", "", text)):
        name, *value = re.split(r"[=:]", part, maxsplit=1)
        pairs += [(name.strip(), value[0].strip())] if value else [("trait", word) for word in part.split()]
    return tuple(pair for pair in pairs if pair[1])
