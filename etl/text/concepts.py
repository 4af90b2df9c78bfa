"""Finds concepts: the longest term, or a body site and a head that together make one.

Any term that reads "site head" or "head of site" teaches a composite. So `chest pain` also finds
"pain in the left chest", "chest is painful" and both halves of "chest or back pain".
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from etl.kernel import kernel
from etl.model_files import items, model_rows
from etl.text.abbreviations import UNKNOWN_FORM
from etl.text.phrases import (
    MISSING,
    Tokenized,
    empty_table,
    get,
    longest,
    pair_key,
    phrase_table,
    put,
    starters,
)
from etl.text.sentences import COLON, COMMA, SLASH
from etl.text.tokens import EDGE, IN_HEADER
from etl.text.words import ARTICLE, CONJUNCTION, COPULA, SIDE, SITE_FILLER, SITE_LINK

# `anchor` is the token that cues are judged from: the head, when the site stands apart from it.
# An absent mention states its own negation: afebrile.
MENTION = np.dtype(
    [("first", "i4"), ("last", "i4"), ("anchor", "i4"), ("concept", "i4"), ("is_drug", "i2"), ("is_absent", "i2")]
)

# Token roles.
IN_MENTION, LATER_IN_MENTION, IN_NON_FINDING = range(IN_HEADER + 1, IN_HEADER + 4)

# A term's value is its concept times 4 plus one of these.
_FINDING, _ABSENT, _DRUG, _ONLY_HEAD = range(4)
_NOT_A_FINDING = 2**40
_FIRST_HEAD = 2**31  # heads are numbered beyond any concept

_MOST_FILLERS = 6
_MOST_COORDINATED = 4
_FILLER = ARTICLE | SIDE | SITE_FILLER


class _Tables(NamedTuple):
    terms: np.ndarray
    sites: np.ndarray
    composites: np.ndarray  # (site, head) -> concept


class ConceptFinder:
    def __init__(self, terms: pa.Table, wordings: Callable[[pa.Array], tuple[Tokenized, Tokenized]]) -> None:
        """Takes term, concept_key, is_absent and is_drug, strongest claim first.

        `wordings` tokenizes phrases both as written and with their abbreviations expanded.
        """
        kinds = terms["is_absent"].to_numpy() * _ABSENT + terms["is_drug"].to_numpy() * _DRUG
        values = terms["concept_key"].to_numpy().astype(np.int64) * 4 + kinds
        heads, head_numbers = _numbered("lexicon/heads.tsv", "head")
        blocked = [row["phrase"] for row in model_rows("lexicon/not_findings.tsv")]
        phrases = wordings(pa.concat_arrays([*terms["term"].chunks, pa.array(heads + blocked)]))
        head_values = (np.array(head_numbers, np.int64) + _FIRST_HEAD) * 4 + _ONLY_HEAD
        values = np.concatenate([values, head_values, np.full(len(blocked), _NOT_A_FINDING)])

        sites, site_numbers = _numbered("lexicon/body_sites.tsv", "site")
        self._tables = _Tables(
            phrase_table("stem", values, *phrases),
            phrase_table("stem", site_numbers, *wordings(pa.array(sites))),
            empty_table(len(values)),
        )
        _learn_composites(self._tables, phrases[1].tokens, phrases[1].words, phrases[1].words["stem"], values)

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
def _learn_composites(
    tables: _Tables, tokens: np.ndarray, words: np.ndarray, stems: np.ndarray, values: np.ndarray
) -> None:
    first = 1
    for value in values:
        end = first
        while tokens[end].word != EDGE:
            end += 1
        if value % 4 == _FINDING and value != _NOT_A_FINDING and end > first + 1:
            site, head = _split(tables, tokens, stems, first, end - 1)
            if site == MISSING:
                for link in range(first + 1, end - 1):
                    if words[tokens[link].word].classes & SITE_LINK:
                        site, site_last = _site_after(tables, tokens, words, stems, link + 1, ARTICLE)
                        head = _whole_term(tables, tokens, stems, first, link - 1) if site_last == end - 1 else MISSING
                        break
            if site != MISSING and head != MISSING:
                put(tables.composites, pair_key(site, head // 4), value // 4)
        first = end + 1


@kernel
def _whole_term(tables: _Tables, tokens: np.ndarray, stems: np.ndarray, first: int, last: int) -> int:
    """The term that is exactly these tokens."""
    was_opening = tokens[last + 1].opens_sentence
    tokens[last + 1].opens_sentence = True
    value, found_last = longest(tables.terms, stems, tokens, first)
    tokens[last + 1].opens_sentence = was_opening
    return value if found_last == last else MISSING


@kernel
def _split(tables: _Tables, tokens: np.ndarray, stems: np.ndarray, first: int, last: int) -> tuple[int, int]:
    """The site and head of a term such as "back pain"."""
    if last > first:
        site, site_last = longest(tables.sites, stems, tokens, first)
        if site != MISSING and site_last < last:
            head = _whole_term(tables, tokens, stems, site_last + 1, last)
            if head != MISSING:
                return site, head
    return MISSING, MISSING


@kernel
def _site_after(
    tables: _Tables, tokens: np.ndarray, words: np.ndarray, stems: np.ndarray, at: int, fillers: int
) -> tuple[int, int]:
    for first in range(at, at + _MOST_FILLERS):
        if tokens[first].opens_sentence:
            break
        site, last = longest(tables.sites, stems, tokens, first)
        if site != MISSING:
            return site, last
        if not words[tokens[first].word].classes & fillers:
            break
    return MISSING, at


@kernel
def _site_ending_at(tables: _Tables, tokens: np.ndarray, stems: np.ndarray, last: int) -> tuple[int, int]:
    """A site that no mention has taken, and its first token."""
    for first in range(max(last - 2, 1), last + 1):
        if tokens[first].role < IN_MENTION and tokens[first].word != EDGE:
            site, site_last = longest(tables.sites, stems, tokens, first)
            if site != MISSING and site_last == last:
                return site, first
    return MISSING, last


@kernel
def _composite(tables: _Tables, site: int, head: int) -> int:
    return MISSING if site == MISSING else get(tables.composites, pair_key(site, head // 4))


@kernel
def _coordinates(tokens: np.ndarray, words: np.ndarray, at: int) -> bool:
    word = words[tokens[at].word]
    return (word.classes & CONJUNCTION != 0 or word.mark in (COMMA, SLASH)) and not tokens[at].opens_sentence


@kernel
def _add(mentions: np.ndarray, count: int, first: int, last: int, anchor: int, concept: int) -> int:
    if count == len(mentions):
        return count
    mention = mentions[count]
    mention.first, mention.last, mention.anchor, mention.concept = first, last, anchor, concept
    mention.is_drug = mention.is_absent = False
    return count + 1


@kernel
def _find(
    tables: _Tables,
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
                count = _add(mentions, count, at, at, at, MISSING)
            at += 1
            continue

        kind, count_before = value % 4, count
        if value == _NOT_A_FINDING or _is_part_of_name(tables, tokens, stems, at, last):
            for inside in range(at, last + 1):
                tokens[inside].role = IN_NON_FINDING
            at = last + 1
            continue
        if kind == _DRUG:
            count = _add(mentions, count, at, last, at, value // 4)
            mentions[count - 1].is_drug = True
        else:
            site, head = _split(tables, tokens, stems, at, last)
            if site != MISSING:
                count = _add_coordinated_sites(tables, tokens, words, stems, at, last, head, mentions, count)
                count = _add(mentions, count, at, last, at, value // 4 if kind != _ONLY_HEAD else MISSING)
            else:
                count, last = _add_sites_after(tables, tokens, words, stems, at, last, value, mentions, count)
                if count == count_before:
                    concept, first = _site_before(tables, tokens, words, stems, at, value)
                    if concept == MISSING and at == shared_from + 1 and _coordinates(tokens, words, at - 1):
                        site = shared_site
                        concept = _composite(tables, site, value)
                    if concept == MISSING and kind != _ONLY_HEAD:
                        concept = value // 4
                    if concept != MISSING:
                        count = _add(mentions, count, first, last, at, concept)
            shared_site, shared_from = site, last + 1
            if count == count_before:
                at += 1
                continue
        for number in range(count_before, count):
            mentions[number].is_absent = kind == _ABSENT
        for inside in range(at, last + 1):
            tokens[inside].role = LATER_IN_MENTION if inside > at else IN_MENTION
        at = last + 1
    return count


@kernel
def _is_part_of_name(tables: _Tables, tokens: np.ndarray, stems: np.ndarray, first: int, last: int) -> bool:
    """A long form names what it ends in: p53 is "tumor protein 53" and no tumor, but N/V ends in a finding."""
    end = last
    while tokens[end + 1].start == tokens[first].start:  # the words of a long form share their offsets
        end += 1
    for at in range(last + 1, end + 1):
        value, found_last = longest(tables.terms, stems, tokens, at)
        if value != MISSING and value != _NOT_A_FINDING and found_last >= end:
            return False
    return end > last


@kernel
def _add_coordinated_sites(
    tables: _Tables,
    tokens: np.ndarray,
    words: np.ndarray,
    stems: np.ndarray,
    first: int,
    last: int,
    head: int,
    mentions: np.ndarray,
    count: int,
) -> int:
    """The other sites of "neck, chest or back pain"."""
    at = first
    for _ in range(_MOST_COORDINATED):
        if tokens[at].opens_sentence or not _coordinates(tokens, words, at - 1):
            break
        at -= 2 if _coordinates(tokens, words, at - 2) else 1
        site, at = _site_ending_at(tables, tokens, stems, at - 1)
        concept = _composite(tables, site, head)
        if concept == MISSING:
            break
        count = _add(mentions, count, at, last, first, concept)
    return count


@kernel
def _add_sites_after(
    tables: _Tables,
    tokens: np.ndarray,
    words: np.ndarray,
    stems: np.ndarray,
    first: int,
    last: int,
    head: int,
    mentions: np.ndarray,
    count: int,
) -> tuple[int, int]:
    """ "Pain in the left chest and back". Also gives the last token used."""
    if tokens[last + 1].opens_sentence or not words[tokens[last + 1].word].classes & SITE_LINK:
        return count, last
    for _ in range(_MOST_COORDINATED):
        site, site_last = _site_after(tables, tokens, words, stems, last + 2, _FILLER)
        concept = _composite(tables, site, head)
        if concept == MISSING or _starts_longer_term(tables, tokens, stems, last + 2, site_last):
            break
        count, last = _add(mentions, count, first, site_last, first, concept), site_last
        if not _coordinates(tokens, words, last + 1):
            break
    return count, last


@kernel
def _starts_longer_term(tables: _Tables, tokens: np.ndarray, stems: np.ndarray, first: int, last: int) -> bool:
    """In "pain in the chest and leg swelling" the leg belongs to the swelling."""
    for at in range(first, last + 1):  # noqa: SIM110 (numba cannot compile `any` over a generator)
        if longest(tables.terms, stems, tokens, at)[1] > last:
            return True
    return False


@kernel
def _site_before(
    tables: _Tables, tokens: np.ndarray, words: np.ndarray, stems: np.ndarray, first: int, head: int
) -> tuple[int, int]:
    """ "Abdomen is soft and tender": the concept, and the first token of its site."""
    is_predicate = False
    for at in range(first - 1, first - 1 - _MOST_FILLERS, -1):
        if tokens[at + 1].opens_sentence or tokens[at].role >= IN_MENTION:
            break
        word = words[tokens[at].word]
        site, site_first = _site_ending_at(tables, tokens, stems, at)
        # In "normal heart and swelling" the site is no subject, and has nothing to do with the head.
        if site != MISSING and (is_predicate or not _coordinates(tokens, words, at + 1)):
            concept = _composite(tables, site, head)
            if concept != MISSING:
                return concept, site_first
        is_predicate |= word.classes & COPULA != 0 or word.mark == COLON
        if not (word.classes & (_FILLER | COPULA) or word.mark == COLON or _coordinates(tokens, words, at)):
            break
    return MISSING, first
