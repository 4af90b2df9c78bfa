"""Joins a body site and a head into one concept.

Any term that reads "site head" or "head of site" teaches a composite. So `chest pain` also finds
"pain in the left chest", "chest is painful" and both halves of "chest or back pain".
"""

from typing import NamedTuple

import numpy as np

from etl.kernel import inlined, kernel
from etl.text.hashing import MISSING, get, pair_key, put
from etl.text.phrases import longest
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
_FINDING, ABSENT, DRUG, ONLY_HEAD = range(4)
NOT_A_FINDING = 2**40

_MOST_FILLERS = 6
_MOST_COORDINATED = 4
_FILLER = ARTICLE | SIDE | SITE_FILLER


class Tables(NamedTuple):
    terms: np.ndarray
    sites: np.ndarray
    composites: np.ndarray  # (site, head) -> concept


@kernel
def learn_composites(
    tables: Tables, tokens: np.ndarray, words: np.ndarray, stems: np.ndarray, values: np.ndarray
) -> None:
    first = 1
    for value in values:
        end = first
        while tokens[end].word != EDGE:
            end += 1
        if value % 4 == _FINDING and value != NOT_A_FINDING and end > first + 1:
            site, head = site_and_head(tables, tokens, stems, first, end - 1)
            if site == MISSING:
                for link in range(first + 1, end - 1):
                    if words[tokens[link].word].classes & SITE_LINK:
                        site, site_last = _site_after(tables, tokens, words, stems, link + 1, ARTICLE)
                        head = _whole_term(tables, tokens, stems, first, link - 1) if site_last == end - 1 else MISSING
                        break
            if site != MISSING and head != MISSING:
                put(tables.composites, pair_key(site, head // 4), value // 4)
        first = end + 1


@inlined
def _whole_term(tables: Tables, tokens: np.ndarray, stems: np.ndarray, first: int, last: int) -> int:
    """The term that is exactly these tokens."""
    was_opening = tokens[last + 1].opens_sentence
    tokens[last + 1].opens_sentence = True
    value, found_last = longest(tables.terms, stems, tokens, first)
    tokens[last + 1].opens_sentence = was_opening
    return value if found_last == last else MISSING


@inlined
def site_and_head(tables: Tables, tokens: np.ndarray, stems: np.ndarray, first: int, last: int) -> tuple[int, int]:
    """The site and head of a term such as "back pain"."""
    if last > first:
        site, site_last = longest(tables.sites, stems, tokens, first)
        if site != MISSING and site_last < last:
            head = _whole_term(tables, tokens, stems, site_last + 1, last)
            if head != MISSING:
                return site, head
    return MISSING, MISSING


@inlined
def _site_after(
    tables: Tables, tokens: np.ndarray, words: np.ndarray, stems: np.ndarray, at: int, fillers: int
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


@inlined
def _site_ending_at(tables: Tables, tokens: np.ndarray, stems: np.ndarray, last: int) -> tuple[int, int]:
    """A site that no mention has taken, and its first token."""
    for first in range(max(last - 2, 1), last + 1):
        if tokens[first].role < IN_MENTION and tokens[first].word != EDGE:
            site, site_last = longest(tables.sites, stems, tokens, first)
            if site != MISSING and site_last == last:
                return site, first
    return MISSING, last


@inlined
def composite_of(tables: Tables, site: int, head: int) -> int:
    return MISSING if site == MISSING else get(tables.composites, pair_key(site, head // 4))


@inlined
def coordinates(tokens: np.ndarray, words: np.ndarray, at: int) -> bool:
    word = words[tokens[at].word]
    return (word.classes & CONJUNCTION != 0 or word.mark in (COMMA, SLASH)) and not tokens[at].opens_sentence


@inlined
def add_mention(mentions: np.ndarray, count: int, first: int, last: int, anchor: int, concept: int) -> int:
    if count == len(mentions):
        return count
    mention = mentions[count]
    mention.first, mention.last, mention.anchor, mention.concept = first, last, anchor, concept
    mention.is_drug = mention.is_absent = False
    return count + 1


@inlined
def add_coordinated_sites(
    tables: Tables,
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
        if tokens[at].opens_sentence or not coordinates(tokens, words, at - 1):
            break
        at -= 2 if coordinates(tokens, words, at - 2) else 1
        site, at = _site_ending_at(tables, tokens, stems, at - 1)
        concept = composite_of(tables, site, head)
        if concept == MISSING:
            break
        count = add_mention(mentions, count, at, last, first, concept)
    return count


@inlined
def add_sites_after(
    tables: Tables,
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
        concept = composite_of(tables, site, head)
        if concept == MISSING or _starts_longer_term(tables, tokens, stems, last + 2, site_last):
            break
        count, last = add_mention(mentions, count, first, site_last, first, concept), site_last
        if not coordinates(tokens, words, last + 1):
            break
    return count, last


@inlined
def _starts_longer_term(tables: Tables, tokens: np.ndarray, stems: np.ndarray, first: int, last: int) -> bool:
    """In "pain in the chest and leg swelling" the leg belongs to the swelling."""
    for at in range(first, last + 1):  # noqa: SIM110 (numba cannot compile `any` over a generator)
        if longest(tables.terms, stems, tokens, at)[1] > last:
            return True
    return False


@inlined
def site_before(
    tables: Tables, tokens: np.ndarray, words: np.ndarray, stems: np.ndarray, first: int, head: int
) -> tuple[int, int]:
    """ "Abdomen is soft and tender": the concept, and the first token of its site."""
    is_predicate = False
    for at in range(first - 1, first - 1 - _MOST_FILLERS, -1):
        if tokens[at + 1].opens_sentence or tokens[at].role >= IN_MENTION:
            break
        word = words[tokens[at].word]
        site, site_first = _site_ending_at(tables, tokens, stems, at)
        # In "normal heart and swelling" the site is no subject, and has nothing to do with the head.
        if site != MISSING and (is_predicate or not coordinates(tokens, words, at + 1)):
            concept = composite_of(tables, site, head)
            if concept != MISSING:
                return concept, site_first
        is_predicate |= word.classes & COPULA != 0 or word.mark == COLON
        if not (word.classes & (_FILLER | COPULA) or word.mark == COLON or coordinates(tokens, words, at)):
            break
    return MISSING, first
