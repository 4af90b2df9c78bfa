"""Finds concepts: the longest term, or a body site and a head that together make one."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from etl.kernel import inlined, kernel
from etl.model_files import items, model_rows
from etl.text.abbreviations import UNKNOWN_FORM
from etl.text.composites import (
    ABSENT,
    DRUG,
    IN_MENTION,
    IN_NON_FINDING,
    LATER_IN_MENTION,
    MENTION,
    NOT_A_FINDING,
    ONLY_HEAD,
    Tables,
    add_coordinated_sites,
    add_mention,
    add_sites_after,
    composite_of,
    coordinates,
    learn_composites,
    site_and_head,
    site_before,
)
from etl.text.hashing import MISSING, empty_table
from etl.text.phrases import Tokenized, longest, phrase_table, starters
from etl.text.tokens import IN_HEADER
from etl.text.words import NEGATIVE_PREFIX

_FIRST_HEAD = 2**31  # heads are numbered beyond any concept


class ConceptFinder:
    def __init__(self, terms: pa.Table, wordings: Callable[[pa.Array], tuple[Tokenized, Tokenized]]) -> None:
        """Takes term, concept_key, is_absent and is_drug, strongest claim first.

        `wordings` tokenizes phrases both as written and with their abbreviations expanded.
        """
        kinds = terms["is_absent"].to_numpy() * ABSENT + terms["is_drug"].to_numpy() * DRUG
        values = terms["concept_key"].to_numpy().astype(np.int64) * 4 + kinds
        heads, head_numbers = _numbered("lexicon/heads.tsv", "head")
        blocked = [row["phrase"] for row in model_rows("lexicon/not_findings.tsv")]
        phrases = wordings(pa.concat_arrays([*terms["term"].chunks, pa.array(heads + blocked)]))
        head_values = (np.array(head_numbers, np.int64) + _FIRST_HEAD) * 4 + ONLY_HEAD
        values = np.concatenate([values, head_values, np.full(len(blocked), NOT_A_FINDING)])

        sites, site_numbers = _numbered("lexicon/body_sites.tsv", "site")
        self._tables = Tables(
            phrase_table("stem", values, *phrases),
            phrase_table("stem", site_numbers, *wordings(pa.array(sites))),
            empty_table(len(values)),
        )
        learn_composites(self._tables, phrases[1].tokens, phrases[1].words, phrases[1].words["stem"], values)

    def find(self, notes: Tokenized) -> np.ndarray:
        stems = notes.words["stem"]
        mentions = np.empty(2 * len(notes.tokens), MENTION)
        can_start = starters(self._tables.terms, stems)
        return mentions[: _find(self._tables, notes.tokens, notes.words, stems, can_start, mentions)]


def anchors_of(spans: np.ndarray, mentions: np.ndarray) -> np.ndarray:
    """Another tool's span is judged from its start, unless it is one of ours: "abdomen is not tender"."""
    ours = np.sort(mentions, order=["first", "last"])
    keys, our_keys = ((rows["first"].astype(np.int64) << 32) + rows["last"] for rows in (spans, ours))
    anchors, is_ours = spans["first"].copy(), np.isin(keys, our_keys)
    anchors[is_ours] = ours["anchor"][np.searchsorted(our_keys, keys[is_ours])]
    return anchors


def _numbered(file: str, column: str) -> tuple[list[str], list[int]]:
    """Every wording in the file, and the number of its row."""
    rows = [[row[column], *items(row["terms"])] for row in model_rows(file)]
    return [wording for row in rows for wording in row], [n for n, row in enumerate(rows) for _ in row]


@kernel
def _find(
    tables: Tables,
    tokens: np.ndarray,
    words: np.ndarray,
    stems: np.ndarray,
    can_start: np.ndarray,
    mentions: np.ndarray,
) -> int:
    count = 0
    shared_site, shared_from = MISSING, 0  # "chest pain or tightness"
    at = 1
    while at < len(tokens) - 1:
        value, last = longest(tables.terms, stems, tokens, at) if can_start[tokens[at].word] else (MISSING, at)
        if value == MISSING or tokens[at].role == IN_HEADER:
            if tokens[at].role == UNKNOWN_FORM:
                count = add_mention(mentions, count, at, at, at, MISSING)
            at += 1
            continue

        if last > at and words[tokens[at - 1].word].classes & NEGATIVE_PREFIX:
            rest, rest_last = longest(tables.terms, stems, tokens, at + 1)
            if rest != MISSING and rest_last == last:
                at += 1
                continue

        kind, count_before = value % 4, count
        if value == NOT_A_FINDING or _is_part_of_name(tables, tokens, stems, at, last):
            for inside in range(at, last + 1):
                tokens[inside].role = IN_NON_FINDING
            at = last + 1
            continue
        if kind == DRUG:
            count = add_mention(mentions, count, at, last, at, value // 4)
            mentions[count - 1].is_drug = True
        else:
            site, head = site_and_head(tables, tokens, stems, at, last)
            if site != MISSING:
                count = add_coordinated_sites(tables, tokens, words, stems, at, last, head, mentions, count)
                count = add_mention(mentions, count, at, last, at, value // 4 if kind != ONLY_HEAD else MISSING)
            else:
                count, last = add_sites_after(tables, tokens, words, stems, at, last, value, mentions, count)
                if count == count_before:
                    concept, first = site_before(tables, tokens, words, stems, at, value)
                    if concept == MISSING and at == shared_from + 1 and coordinates(tokens, words, at - 1):
                        site = shared_site
                        concept = composite_of(tables, site, value)
                    if concept == MISSING and kind != ONLY_HEAD:
                        concept = value // 4
                    if concept != MISSING:
                        count = add_mention(mentions, count, first, last, at, concept)
            shared_site, shared_from = site, last + 1
            if count == count_before:
                at += 1
                continue
        for number in range(count_before, count):
            mentions[number].is_absent = kind == ABSENT
        for inside in range(at, last + 1):
            tokens[inside].role = LATER_IN_MENTION if inside > at else IN_MENTION
        at = last + 1
    return count


@inlined
def _is_part_of_name(tables: Tables, tokens: np.ndarray, stems: np.ndarray, first: int, last: int) -> bool:
    """A long form names what it ends in: p53 is "tumor protein 53" and no tumor, but N/V ends in a finding."""
    end = last
    while tokens[end + 1].start == tokens[first].start:  # the words of a long form share their offsets
        end += 1
    for at in range(last + 1, end + 1):
        value, found_last = longest(tables.terms, stems, tokens, at)
        if value != MISSING and value != NOT_A_FINDING and found_last >= end:
            return False
    return end > last
