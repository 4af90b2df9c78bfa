"""`etl evaluate abbreviations`: the three tables of Xu 2007, and how many abbreviations are rightly expanded."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

from etl.api import Warehouse
from etl.build.knowledge import load_site
from etl.database import Database
from etl.evaluate.candidates import Candidate, candidates
from etl.evaluate.scratch import built_from
from etl.model_files import items
from etl.output.page import Page, Table
from etl.readers.abbreviation_labels import LabelledNote
from etl.settings import DETECTORS
from etl.text.detectors import Detectors
from etl.text.spelling import form_key, wording_key

# The inventories that are always listed, with the sources that make up each.
_INVENTORIES = {"core": {"core"}, "UMLS": {"umls"}, "UMLS+Abbr": {"umls", "umls+abbr"}, "ADAM": {"adam"}}
_FORMATIONS = ("acronym", "shortened word", "contraction", "other")
_CONTEXT = 30  # characters each side of an error

# An abbreviation as written, and the accepted wordings of one of its senses.
Pair = tuple[str, tuple[str, ...]]


def evaluate_abbreviations(warehouse: Warehouse, notes: Sequence[LabelledNote], *, errors: bool = False) -> Page:
    pairs = _distinct_pairs(notes)
    with built_from(warehouse, [note.text for note in notes], ["abbreviation_mentions", "reader_terms"]) as scratch:
        site = load_site(scratch)
        found = scratch.rows(
            "SELECT note_id::INTEGER, start_char, end_char, sense FROM abbreviation_mentions ORDER BY ALL"
        )
        inventories = coverage(scratch, pairs)
    outcomes = list(_outcomes(notes, found))
    counts = Counter(outcome[0] for outcome in outcomes)
    n_with_sense = sum(bool(label.senses) for note in notes for label in note.labels)
    formations = Counter(formation(form, senses[0]) for form, senses in pairs)
    page = Page()
    page.add(
        f"{len(notes):,} notes with {sum(len(note.labels) for note in notes):,} labelled abbreviations",
        _detection(notes, candidates(warehouse, site, notes), site.detectors),
        Table(
            ["outcome", "abbreviations", "share"],
            [
                (name, counts[name], _share(counts[name], n_with_sense))
                for name in ("rightly expanded", "wrong sense", "no sense", "missed")
            ],
            f"Expansion, with the {warehouse.settings['abbreviations.detector']} detector",
        ),
        inventories,
        Table(
            ["formation", "senses", "share"],
            [(name, formations[name], _share(formations[name], len(pairs))) for name in _FORMATIONS],
            "Formation types",
        ),
    )
    if errors:
        wrong = [outcome for outcome in outcomes if outcome[0] != "rightly expanded"]
        columns = ["error", "note", "text", "labelled", "given", "context"]
        page.add(Table(columns, wrong, "Errors (patient data: these quote the notes)"))
    return page


def coverage(database: Database, pairs: Sequence[Pair]) -> Table:
    """Ambiguity is the share of covered senses whose abbreviation has another sense in the same inventory."""
    forms = {form: _form_keys(form) for form, _ in pairs}
    with database.view_of("wanted", pa.table({"form": pa.array(set().union(*forms.values()), pa.string())})):
        rows = database.rows("SELECT form, source, sense, cui, also FROM listed_senses SEMI JOIN wanted USING (form)")
    by_form: dict[str, list[tuple[str, str, str]]] = defaultdict(list)
    for form, source, sense, cui, also in rows:
        if sense != "-":
            meaning = cui or wording_key(sense)
            by_form[form] += [(source, wording_key(wording), meaning) for wording in (sense, *items(also or ""))]
    loaded = {source for (source,) in database.rows("SELECT DISTINCT source FROM listed_senses")}
    others = {source: {source} for source in sorted(loaded.difference(*_INVENTORIES.values()))}

    table = []
    for name, sources in (_INVENTORIES | others).items():
        n_forms = n_senses = n_ambiguous = 0
        for form, senses in pairs:
            listed = {key: meaning for own in forms[form] for source, key, meaning in by_form[own] if source in sources}
            is_covered = any(wording_key(sense) in listed for sense in senses)
            n_forms += bool(listed)
            n_senses += is_covered
            n_ambiguous += is_covered and len(set(listed.values())) > 1
        shares = _share(n_forms, len(pairs)), _share(n_senses, len(pairs)), _share(n_ambiguous, n_senses)
        table.append((name, *shares) if sources & loaded else (f"{name} (not loaded)", None, None, None))
    columns = ["inventory", "abbreviation_coverage", "sense_coverage", "ambiguity"]
    return Table(columns, table, f"Inventories, on {len(pairs):,} distinct senses")


def formation(form: str, sense: str) -> str:
    """How the abbreviation is made from its long form.

    >>> [formation(*pair) for pair in [("BP", "blood pressure"), ("Sx", "symptoms"), ("2/2", "secondary to")]]
    ['acronym', 'shortened word', 'contraction']
    """
    if re.search(r"[/&]", form):
        return "contraction"
    letters, words = re.sub(r"[\W_]", "", form.lower()), re.findall(r"[^\W_]+", sense.lower())
    if not letters or not words or letters[0] != words[0][0]:
        return "other"
    if len(words) == 1:
        # A last x or s stands for the rest of the word or for its plural: Sx, wks.
        rest = iter(words[0])
        return "shortened word" if all(letter in rest for letter in letters[:-1] + letters[-1].strip("xs")) else "other"
    rest = iter("".join(words))
    return "acronym" if all(letter in rest for letter in letters.removesuffix("s")) else "other"


def _form_keys(form: str) -> set[str]:
    """TMs is covered by TM."""
    return {form_key(form), form_key(re.sub(r"(?<=[A-Z]{2})'?s$", "", form))}


def _distinct_pairs(notes: Sequence[LabelledNote]) -> list[Pair]:
    pairs: dict[tuple[str, str], Pair] = {}
    for note in notes:
        for start, end, senses in note.labels:
            if senses:
                form = note.text[start:end]
                pairs.setdefault((form_key(form), wording_key(senses[0])), (form, senses))
    return list(pairs.values())


def _detection(notes: Sequence[LabelledNote], words: Sequence[Candidate], detectors: Detectors) -> Table:
    rows = []
    for name in DETECTORS:
        accepted = [
            word
            for word in words
            if (word.is_detected if name == "context" else detectors.accepts(name, word.text, word.frequency))
        ]
        hits = [(word.note, notes[word.note].overlapped(word.start, word.end)) for word in accepted]
        n_right = sum(bool(labels) for _, labels in hits)
        n_found = len({(note, label) for note, labels in hits for label in labels})
        precision = n_right / max(len(accepted), 1)
        recall = n_found / sum(len(note.labels) for note in notes)
        f1 = 2 * precision * recall / (precision + recall or 1)
        rows.append((name, len(accepted), round(precision, 3), round(recall, 3), round(f1, 3)))
    return Table(["detector", "detected", "precision", "recall", "f1"], rows, "Detection")


def _outcomes(notes: Sequence[LabelledNote], found: Sequence[tuple[Any, ...]]) -> Iterator[tuple[Any, ...]]:
    """One row for each label that has a sense, and for each abbreviation found where there is no label."""

    def row(outcome: str, note: int, start: int, end: int, labelled: str | None, given: str | None) -> tuple[Any, ...]:
        text = notes[note].text
        return outcome, note + 1, text[start:end], labelled, given, text[max(start - _CONTEXT, 0) : end + _CONTEXT]

    given = defaultdict(list)
    for number, start, end, sense in found:
        labels = notes[number].overlapped(start, end)
        for label in labels:
            given[number, label].append(sense)
        if not labels:
            yield row("not an abbreviation", number, start, end, None, sense)
    for number, note in enumerate(notes):
        for label in note.labels:
            if not label.senses:
                continue
            sense = " ".join(filter(None, given[number, label]))
            if sense:
                is_right = wording_key(sense) in map(wording_key, label.senses)
                outcome = "rightly expanded" if is_right else "wrong sense"
            else:
                outcome = "no sense" if given[number, label] else "missed"
            yield row(outcome, number, label.start, label.end, label.senses[0], sense)


def _share(part: int, whole: int) -> float | None:
    return round(part / whole, 3) if whole else None
