"""What makes two spellings the same word."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

import pyarrow as pa

from etl.model_files import english_counts, model_rows

# Plain letters and marks for those that Unicode does not decompose.
_FOLDED = str.maketrans({"’": "'", "‐": "-", "‑": "-", "–": "-", "—": "-", "−": "-", "æ": "e", "œ": "e"})
_BRITISH = re.compile(r"[ao]e(?=[a-rt-z]|s[a-z])|(?<=...)ou(?=r)|(?<=leu)c|(?<=sul)ph|(?<=...i)s(?=ed|ation|ing)")
_AMERICAN = {"ae": "e", "oe": "e", "ou": "o", "c": "k", "ph": "f", "s": "z"}
_FUNCTION_WORDS = frozenset({"a", "an", "and", "of", "the", "to", "or"})


@lru_cache(1 << 16)
def stem(word: str) -> str:
    """Lower case, US spelling, singular, no accents and no possessive. Verb endings stay."""
    word = word.lower()
    if not word.isascii():
        letters = unicodedata.normalize("NFKD", word.translate(_FOLDED))
        word = "".join(letter for letter in letters if not unicodedata.combining(letter))
    word = word.removesuffix("'s").replace(".", "")
    if len(word) <= 3:
        return word
    word = _BRITISH.sub(lambda match: _AMERICAN[match[0]], word)
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    if word.endswith("sis"):
        return word[:-2]  # as -ses becomes below
    if word[-1] == "s" and word[-2] not in "sui":
        word = word[:-1]
    # Whether the e of -es belongs to the singular (ache, rash) does not matter if it always goes.
    return word[:-1] if word.endswith(("che", "she", "xe", "se", "ae")) else word


def form_key(written: str) -> str:
    """An abbreviation without its case and periods. The SQL macro of the same name must agree."""
    return written.lower().replace(".", "")


def wording_key(phrase: str) -> str:
    """The same for wordings that differ only in case, word order, plurals, hyphens or British spelling."""
    words = re.findall(r"[^\W_]+(?:['’]s)?", phrase.lower())
    content = [word for word in words[:-1] if word not in _FUNCTION_WORDS] + words[-1:]
    return " ".join(sorted(map(stem, content)))


def wording_keys(phrases: pa.Array) -> pa.Array:
    return pa.array([phrase and wording_key(phrase) for phrase in phrases.to_pylist()], pa.string())


class Speller:
    """Corrects a long unknown word that is one slip away from exactly one clinical word."""

    _SHORTEST = 7

    def __init__(self, stems: Iterable[str]) -> None:
        rows = model_rows("lexicon/body_sites.tsv") + model_rows("lexicon/not_findings.tsv")
        # Rare words that are spelled right: hemithorax is no slip for hemothorax.
        self._right = {stem(word) for row in rows for cell in row.values() for word in re.findall(r"\w+", cell)}
        self._by_variant: dict[str, set[str]] = {}
        for target in stems:
            if len(target) >= self._SHORTEST and target.isalpha():
                for variant in self._variants(target):
                    self._by_variant.setdefault(variant, set()).add(target)

    def corrected(self, word: str) -> str:
        unknown = stem(word)
        if not self._SHORTEST <= len(unknown) <= 30 or word.lower() in english_counts() or unknown in self._right:
            return unknown
        near = {target for variant in self._variants(unknown) for target in self._by_variant.get(variant, ())}
        near = {target for target in near if _is_slip(unknown, target)}
        return near.pop() if len(near) == 1 else unknown

    @staticmethod
    def _variants(word: str) -> list[str]:
        """The word with one inner letter gone. Ends stay, since they carry meaning: -itic, -itis."""
        return [word, *(word[:at] + word[at + 1 :] for at in range(2, len(word) - 1))]


def _is_slip(word: str, target: str) -> bool:
    """A letter more or less, two letters swapped, or one vowel for another. Not dysphasia for dysphagia."""
    if len(word) != len(target):
        return True
    differing = [(ours, theirs) for ours, theirs in zip(word, target, strict=True) if ours != theirs]
    if len(differing) == 1:
        return set(differing[0]) <= set("aeiouy")
    return len(differing) == 2 and differing[0] == differing[1][::-1]
