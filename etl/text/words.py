"""Everything that the passes know about a word, worked out once per distinct word."""

import re
import struct
import threading
from collections.abc import Callable, Iterable
from functools import cache

import numpy as np
from xxhash import xxh3_64_intdigest

from etl.model_files import english_counts, items, model_rows
from etl.text.hashing import MISSING, empty_table, get_all, put_all
from etl.text.spelling import form_key, stem
from etl.text.tokens import DistinctWords

WORD = np.dtype(
    [
        ("stem", "u8"),  # hash for concepts and headers; 0 for what they skip, such as "the"
        ("plain", "u8"),  # hash for cues and clues, where all numbers are alike
        ("key", "u8"),  # hash for abbreviations
        ("classes", "u4"),
        ("shape", "u2"),
        ("mark", "u2"),  # the character, for ASCII punctuation
    ]
)
# numpy copies these whole, but a structured row field by field.
_OPAQUE_WORD = np.dtype((np.void, WORD.itemsize))
_PACK = struct.Struct("=QQQIHH").pack

LOWER, TITLE, UPPER, MIXED, NUMBER, MARK = range(6)

# Classes whose words are listed in models/text/word_classes.tsv, which explains each.
_LISTED = (
    *("article", "joiner", "conjunction", "title", "number", "side", "site_link", "site_filler", "copula", "bullet"),
    *("alternative", "adverb", "negative_prefix"),
)
_BITS = [1 << bit for bit in range(len(_LISTED))]
ARTICLE, JOINER, CONJUNCTION, TAKES_PERIOD, NUMBER_WORD, SIDE, SITE_LINK, SITE_FILLER, COPULA, BULLET = _BITS[:10]
ALTERNATIVE, ADVERB, NEGATIVE_PREFIX = _BITS[10:]
YEAR = 1 << 19
# An ordinary word in capitals, which shows that the capitals beside it mean nothing.
LOUD = 1 << 20
# Has the looks of an abbreviation; the second only where capitals are not the rule.
LOOKS_SHORTENED = 1 << 21
LOOKS_SHORTENED_IF_QUIET = 1 << 22
DOTTED = 1 << 23
# One of the paper's detectors might accept it.
CANDIDATE = 1 << 24
# A measure run into its value: BP120, q6.
HAS_VALUE = 1 << 25
# Shows that its note follows British usage.
BRITISH = 1 << 26

_NOT_SHORTENED = re.compile(
    r"X{0,3}(IX|IV|V?I{0,3})[A-Ca-c]?"  # a Roman numeral
    r"|(?P<letter>.)(?P=letter){2,}|ABC[A-F]*\d*|W?XYZ?"  # a placeholder
    r"|.*\d{3}.*|.?[a-z]{4,}\d+"  # a model or record number; a word run into a number
)
_WITH_VALUE = re.compile(r"([a-z]+)\d+")
_YEAR = re.compile(r"(19[3-9]|20[0-9])[0-9]")
_VOWEL = re.compile(r"[aeiouy]", re.IGNORECASE)
_FEWEST_REMEMBERED, _MOST_REMEMBERED = 250_000, 1_000_000


def word_hash(word: str) -> int:
    return xxh3_64_intdigest(word.encode()) if word else 0


_ANY_NUMBER = word_hash("#")


def joined_words(*tables: np.ndarray) -> np.ndarray:
    return np.concatenate([table.view(_OPAQUE_WORD) for table in tables]).view(WORD)


def shape_of(word: str) -> int:
    if not word[:1].isalpha():
        return NUMBER if word[:1].isdigit() else MARK
    if word.islower():
        return LOWER
    if word.isupper():
        return UPPER
    return TITLE if word[0].isupper() and word[1:].islower() else MIXED


class WordDescriber:
    """Turns distinct words into WORD rows, and remembers them from batch to batch."""

    def __init__(
        self,
        is_known: Callable[[str], bool] = lambda stem: True,
        correct: Callable[[str], str] = stem,
        forms: Iterable[str] = (),
        is_candidate: Callable[[str], bool] | None = None,
    ) -> None:
        """`is_known` says whether a stem is in the vocabulary; `forms` are the abbreviations' keys."""
        self._is_known = is_known
        self._correct = correct
        self._forms = frozenset(forms)
        self._is_candidate = is_candidate
        self._lock = threading.Lock()
        self._start_afresh(0)

    def describe(self, words: DistinctWords) -> np.ndarray:
        with self._lock:
            if self._count + len(words.spans) > len(self._rows):
                self._start_afresh(self._count + len(words.spans))
            numbers = get_all(self._numbers, words.fingerprints)
            new = np.flatnonzero(numbers == MISSING)
            numbers[new] = self._count + np.arange(len(new))
            self._rows[numbers[new]] = np.frombuffer(b"".join(map(self._row, words.spelled(new))), _OPAQUE_WORD)
            put_all(self._numbers, words.fingerprints[new], numbers[new])
            self._count += len(new)
            return self._rows.take(numbers).view(WORD)

    def _start_afresh(self, n_words: int) -> None:
        """Forgetting everything when full bounds the memory, and costs little: common words soon return."""
        room = min(max(4 * n_words, _FEWEST_REMEMBERED), max(n_words, _MOST_REMEMBERED))
        self._numbers, self._rows, self._count = empty_table(room), np.empty(room, _OPAQUE_WORD), 0

    def _row(self, word: str) -> bytes:
        shape, key = shape_of(word), form_key(word)
        if shape == NUMBER:  # there is no end to distinct numbers, so they take a short way
            root = key if word.isascii() else stem(word)  # ² is 2
            return _PACK(word_hash(root), _ANY_NUMBER, word_hash(key), YEAR * bool(_YEAR.fullmatch(word)), shape, 0)
        root, classes = stem(word), _listed_classes().get(key, 0)
        if shape <= MIXED:
            is_known = self._is_known(root)
            if not is_known and key not in self._forms:
                root = self._correct(word)
                is_known = self._is_known(root)
            classes |= self._looks(word, shape, is_known)
            classes |= BRITISH * (key in _usage("british"))
            measure = key[-1].isdigit() and key not in self._forms and word.isascii() and _WITH_VALUE.fullmatch(key)
            if measure and measure[1] in _usage("measure"):
                key, classes = measure[1], classes | HAS_VALUE
            key = self._singular_key(word, key, is_known)
        root_hash = word_hash(root)
        plain_hash = _ANY_NUMBER if classes & NUMBER_WORD else root_hash
        mark = ord(root or word) if shape == MARK and len(root or word) == 1 and (root or word).isascii() else 0
        return _PACK(0 if classes & ARTICLE else root_hash, plain_hash, word_hash(key), classes, shape, mark)

    def _singular_key(self, word: str, key: str, is_known: bool) -> str:
        """TMs is TM, although TMS exists; but abs is no plural of ab while it is listed itself."""
        if key[-1] != "s" or len(singular := key[:-1].rstrip("'’")) < 2 or singular not in self._forms:
            return key
        if word[-1] == "s" and word[:-1].isupper():
            return singular
        is_word = key in english_counts() or (is_known and stem(key) != singular)
        return key if key in self._forms or is_word or (word.isupper() and len(singular) < 3) else singular

    def _looks(self, word: str, shape: int, is_known: bool) -> int:
        classes = CANDIDATE if self._is_candidate and self._is_candidate(word) else 0
        if "." in word:
            return classes | DOTTED | LOOKS_SHORTENED
        lower = word.lower().replace("’", "'")
        is_english = lower in english_counts()
        if shape == UPPER and len(word) > 2 and lower not in self._forms and (is_english or len(word) > 6):
            classes |= LOUD
        if is_english or not 2 <= len(word) <= 8 or "'" in lower or _NOT_SHORTENED.fullmatch(word):
            return classes
        if not word.isalpha() or not _VOWEL.search(word):
            return classes | LOOKS_SHORTENED
        if shape == UPPER and len(word) <= 6 and not (is_known and len(word) > 4):
            return classes | (LOOKS_SHORTENED if len(word) <= 3 else LOOKS_SHORTENED_IF_QUIET)
        if shape == MIXED and len(word) <= 5 and sum(map(str.isupper, word)) * 2 >= len(word):
            return classes | LOOKS_SHORTENED
        return classes


@cache
def _usage(kind: str) -> frozenset[str]:
    return frozenset(next(items(row["words"]) for row in model_rows("abbreviations/usage.tsv") if row["kind"] == kind))


@cache
def _listed_classes() -> dict[str, int]:
    classes: dict[str, int] = {}
    for row in model_rows("text/word_classes.tsv"):
        for word in items(row["words"]):
            classes[word] = classes.get(word, 0) | 1 << _LISTED.index(row["class"])
    return classes
