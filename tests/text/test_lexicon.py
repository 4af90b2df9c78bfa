"""The files of models/lexicon agree with one another."""

import re
from collections import Counter, defaultdict

from etl.build.seeds import read_seed
from etl.model_files import model_rows
from etl.settings import read_settings
from etl.text.spelling import stem

CONCEPTS = read_seed("core_concepts", read_settings()).to_pylist()


def as_matched(phrase):
    return tuple(stem(word) for word in re.split(r"[\s-]+", phrase) if word.lower() not in ("the", "his", "her"))


def repeated(values):
    return [value for value, count in Counter(values).items() if count > 1]


def test_ids_are_unique():
    assert repeated(concept["concept_id"] for concept in CONCEPTS) == []


def test_no_term_has_two_meanings():
    meanings = defaultdict(set)
    for concept in CONCEPTS:
        for column in ("terms", "absent_terms"):
            for term in concept[column]:
                meanings[as_matched(term)].add((concept["name"], column))
    for row in model_rows("lexicon/not_findings.tsv"):
        meanings[as_matched(row["phrase"])].add("not a finding")
    assert {term: owners for term, owners in meanings.items() if len(owners) > 1} == {}


def test_each_concept_counts_as_one_that_exists_within_three_steps():
    targets = {concept["concept_id"]: concept["counts_as"] for concept in CONCEPTS}
    reached = set(targets)
    for _ in range(4):
        reached = {targets[concept_id] for concept_id in reached} - {"", "-"}
        assert reached - set(targets) == set()
    assert reached == set()


def test_each_cui_names_one_concept():
    rows = model_rows("lexicon/cuis.tsv")
    assert {row["name"] for row in rows} - {concept["name"] for concept in CONCEPTS} == set()
    assert all(re.fullmatch(r"C\d{7}", row["cui"]) for row in rows)
    assert repeated(row["cui"] for row in rows) == repeated(row["name"] for row in rows) == []
