"""Learns clues.json and topics.tsv from unlabelled notes: `ETL_DATA=... python -m scripts.abbreviation_context`.

Clues come by reverse substitution: wherever a long form is written out, its abbreviation could have stood.
"""

import base64
import json
import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from etl.model_files import english_counts, items, model_rows
from etl.readers.bad_rows import BadRows
from etl.readers.table import read_rows
from etl.text.clues import LEARNED_CLUES
from etl.text.spelling import form_key, stem
from etl.text.tokens import EDGE, Text, tokenize
from etl.text.topics import WORD_TOPICS, unit

_WINDOW = 20  # tokens each side
_LEAST_NOTES = 3  # that a clue or a word must occur in
_MOST_CLUES = 24
_LEAST_LOG_ODDS = 1.5
_SMOOTHING = 8  # imagined notes that are like any other
_MOST_SHARE = 0.4  # of the notes; a commoner word has no topic
_N_WORDS = 9000
_N_AXES = 72


class Corpus(NamedTuple):
    stems: list[str]
    tokens: np.ndarray  # rows of `stems`
    notes: np.ndarray  # the note of each token


def read_notes(data: Path) -> list[str]:
    """Distinct notes, less those of any gold set."""

    def texts(paths: Iterator[Path]) -> set[str]:
        columns = {"text": ["transcription", "note", "input"]}
        return {row["text"] for path in paths for _, row in read_rows(path, columns, ["text"], bad_rows=BadRows())}

    gold = {text[:200] for text in texts((data / "gold").glob("*.jsonl"))}
    return sorted(text for text in texts((data / "notes").glob("*.*")) if text[:200] not in gold)


def corpus_of(texts: list[str]) -> Corpus:
    tokens, words = tokenize(Text.of(pa.array(texts, pa.string())))
    roots = ["#" if word[:1].isdigit() else stem(word) for word in words.spelled()]
    stems, numbers = np.unique(roots, return_inverse=True)
    return Corpus(stems.tolist(), numbers[tokens["word"]], np.cumsum(tokens["word"] == EDGE))


def stems_in(phrases: list[str]) -> list[tuple[str, ...]]:
    corpus = corpus_of(phrases)
    parts = np.split(corpus.tokens, np.flatnonzero(np.diff(corpus.notes)) + 1)[:-1]
    return [tuple(corpus.stems[number] for number in part[1:]) for part in parts]


def allowed_stems(senses: list[dict[str, str]]) -> set[str]:
    """English words and the project's own, so that no name or number from a note is stored."""
    phrases = [row[column] for row in senses for column in ("abbreviation", "sense", "clues")]
    phrases += [
        row["name"] + " " + row["terms"]
        for kind in ("diseases", "symptoms", "drugs")
        for row in model_rows(f"lexicon/{kind}.tsv")
    ]
    return {word for word in (*corpus_of(phrases).stems, *map(stem, english_counts())) if word[:1].isalpha()}


def occurrences(corpus: Corpus, senses: list[dict[str, str]]) -> dict[str, list[tuple[int, int]]]:
    """The first place in each note where the long form of an ambiguous abbreviation is written out."""
    n_senses = Counter(form_key(row["abbreviation"]) for row in senses if row["sense"] != "-")
    rivals = [row for row in senses if row["sense"] != "-" and n_senses[form_key(row["abbreviation"])] > 1]
    wordings = sorted({(row["sense"], wording) for row in rivals for wording in (row["sense"], *items(row["also"]))})
    by_first_word = defaultdict(list)
    for (sense, _), phrase in zip(wordings, stems_in([wording for _, wording in wordings]), strict=True):
        if "#" not in phrase:
            by_first_word[phrase[0]].append((sense, phrase))
    words, notes = [corpus.stems[number] for number in corpus.tokens], corpus.notes.tolist()
    found: dict[str, dict[int, tuple[int, int]]] = defaultdict(dict)
    for at, word in enumerate(words):
        for sense, phrase in by_first_word.get(word, ()):
            if tuple(words[at : at + len(phrase)]) == phrase:
                found[sense].setdefault(notes[at], (at, at + len(phrase)))
    return {sense: list(places.values()) for sense, places in sorted(found.items())}


def learn_clues(corpus: Corpus, senses: list[dict[str, str]], allowed: set[str]) -> dict[str, dict[str, float]]:
    """Each clue's log-odds of standing by this long form, against standing by any of them."""
    counts, sizes = {}, {}
    for sense, places in occurrences(corpus, senses).items():
        places = places[:: len(places) // 400 + 1]
        counts[sense] = Counter(clue for place in places for clue in _clues_at(corpus, *place, allowed))
        sizes[sense] = len(places)
    everywhere: Counter[str] = Counter()
    for count in counts.values():
        everywhere.update(count)
    total = sum(sizes.values())

    learned = {}
    for sense, count in counts.items():
        log_odds = {
            clue: np.log((n * total / everywhere[clue] + _SMOOTHING) / (sizes[sense] + _SMOOTHING))
            for clue, n in count.items()
            if n >= _LEAST_NOTES and everywhere[clue] < total / 10  # a commoner clue costs more time than it tells
        }
        strong = [clue for clue in log_odds if log_odds[clue] >= _LEAST_LOG_ODDS]
        best = sorted(strong, key=lambda clue: (-count[clue] * log_odds[clue] ** 2, clue))[:_MOST_CLUES]
        if best:
            learned[sense] = {clue: round(float(log_odds[clue]), 1) for clue in best}
    return learned


def _clues_at(corpus: Corpus, start: int, end: int, allowed: set[str]) -> set[str]:
    around = np.r_[max(start - _WINDOW, 0) : start, end : min(end + _WINDOW, len(corpus.tokens))]
    nearby = {corpus.stems[number] for number in corpus.tokens[around[corpus.notes[around] == corpus.notes[start]]]}
    neighbours = {"<": corpus.stems[corpus.tokens[start - 1]], ">": corpus.stems[corpus.tokens[end]]}
    # Whether it is "a" or "an" follows the long form's spelling, not its meaning.
    usable = {side + word for side, word in neighbours.items() if word in allowed or word == "#"} - {"<a", "<an"}
    return (nearby & allowed) | usable


def learn_topics(corpus: Corpus, allowed: set[str]) -> tuple[list[str], np.ndarray]:
    """Factorises the words' positive mutual information. A vector's length is how much its word says of a topic."""
    in_notes = np.bincount(np.unique(corpus.notes * len(corpus.stems) + corpus.tokens) % len(corpus.stems))
    ranked = np.argsort(-in_notes, kind="stable")
    most_notes = _MOST_SHARE * corpus.notes[-1]
    kept = [word for word in ranked if corpus.stems[word] in allowed and _LEAST_NOTES <= in_notes[word] <= most_notes]
    kept = kept[:_N_WORDS]
    rows = np.full(len(corpus.stems), -1)
    rows[kept] = range(len(kept))

    # Words are together when they share a stretch of one note.
    stretches = np.cumsum((np.arange(len(corpus.tokens)) % (3 * _WINDOW) == 0) | (np.diff(corpus.notes, prepend=0) > 0))
    is_kept = rows[corpus.tokens] >= 0
    present = sparse.csr_array(
        (np.ones(is_kept.sum(), np.float32), (stretches[is_kept], rows[corpus.tokens[is_kept]]))
    ).sign()
    together = (present.T @ present).tocoo()
    totals = together.sum(axis=1)
    smoothed = totals**0.75 / (totals**0.75).sum()
    together.data = np.log(together.data / totals[together.row] / smoothed[together.col]).clip(0)
    left, strengths, _ = randomized_svd(together.tocsr(), _N_AXES, random_state=0)
    vectors = unit(left * np.sqrt(strengths))
    vectors = unit(vectors - vectors.mean(axis=0))
    rarity = np.log(corpus.notes[-1] / in_notes[kept]).clip(0, 5)
    return [corpus.stems[word] for word in kept], vectors * rarity[:, None]


def write_topics(words: list[str], vectors: np.ndarray) -> None:
    packed = (vectors * 127 / np.abs(vectors).max()).round().astype(np.int8)
    lines = sorted(f"{word}\t{base64.b64encode(row).decode()}\n" for word, row in zip(words, packed, strict=True))
    WORD_TOPICS.write_text("".join(["word\tvector\n", *lines]), encoding="utf-8", newline="\n")


def write_clues(clues: dict[str, dict[str, float]]) -> None:
    lines = [f"{json.dumps(sense)}:{json.dumps(weights, separators=(',', ':'))}" for sense, weights in clues.items()]
    LEARNED_CLUES.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8", newline="\n")


def main() -> None:
    senses = model_rows("abbreviations/senses/*.tsv")
    corpus, allowed = corpus_of(read_notes(Path(os.environ["ETL_DATA"]))), allowed_stems(senses)
    write_clues(learn_clues(corpus, senses, allowed))
    write_topics(*learn_topics(corpus, allowed))
    print(f"Learned from {corpus.notes[-1] - 1:,} notes")


if __name__ == "__main__":
    main()
