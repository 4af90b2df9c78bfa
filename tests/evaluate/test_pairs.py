import contextlib
import csv
import random
import shutil
from pathlib import Path

import pytest
from sklearn.metrics import cohen_kappa_score

from etl import Warehouse
from etl.errors import EtlError
from etl.evaluate.ratings import CLASSES, combined, kappa
from etl.evaluate.reference import Hits

# Per disease: its cases, and how many of them have each symptom. All but fatigue are selected.
CORPUS = {
    "pneumonia": (30, {"cough": 28, "fatigue": 27, "fever": 24, "chills": 20, "dyspnea": 16, "hemoptysis": 12}),
    "migraine": (30, {"dizziness": 28, "fatigue": 27, "nausea": 20, "photophobia": 16}),
    "gout": (12, {"joint pain": 11, "fatigue": 11}),
}
REFERENCE = """disease_id\tdisease_label\tsymptom_label
1\tPneumonia\tDry cough
1\tPneumonia\tCough
1\tPneumonia\tPyrexia
1\tPneumonia\tChills
1\tPneumonia\tDyspnoea
1\tPneumonia\tFatigue
1\tPneumonia\tNausea
1\tPneumonia\tDiplopia
2\tMigraines\tDizziness
2\tMigraines\tHemoptysis
3\tgout\tPain, Joint
4\tZorblax's disease\tCough
"""
# The raters a, b and c. The last three rows are pairs that we missed.
RATINGS = [
    (1, "pneumonia", "cough", "direct", "direct", "direct"),
    (1, "pneumonia", "fever", "direct", "direct", "none"),
    (1, "pneumonia", "chills", "close", "remote", "direct"),
    (1, "pneumonia", "dyspnea", "direct", "close", "none"),
    (1, "pneumonia", "hemoptysis", "vague", "vague", "direct"),
    (2, "migraine", "dizziness", "Direct", "direct", "direct"),
    (2, "migraine", "nausea", "close", "close", "close"),
    (2, "migraine", "photophobia", "none", "none", "none"),
    (1, "pneumonia", "chest pain", "direct", "direct", ""),
    ("", "Migraine", "zigzags", "direct", "", ""),
    ("", "migraine", "emesis", "", "", "remote"),
]


def write_csv(path, rows):
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def read_csv(path):
    return list(csv.DictReader(Path(path).read_text(encoding="utf-8-sig").splitlines()))


def built(folder, texts, terms=()):
    with contextlib.chdir(folder):
        warehouse = Warehouse(folder / "test.duckdb")
        if terms:
            warehouse.load("terms", write_csv("terms.csv", [("term", "concept_id", "name", "category"), *terms]))
        warehouse.run(write_csv("notes.csv", [["text"], *([f"Visit {n}. {text}"] for n, text in enumerate(texts))]))
    return warehouse


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    texts = [
        f"Has {disease}. " + " ".join(f"Has {symptom}." for symptom, count in symptoms.items() if case < count)
        for disease, (n_cases, symptoms) in CORPUS.items()
        for case in range(n_cases)
    ]
    return built(tmp_path_factory.mktemp("small"), texts)


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    """Diseases ranked from 1 to 170 as their names say, each with one symptom. The first is the commonest."""
    ranks = range(1, 171)
    terms = [(f"morbus{n}x", f"D{n}", f"=illness {n:03}" if n > 1 else "z 001", "disease") for n in ranks]
    terms += [(f"signum{n}x", f"S{n}", f"+sign {n}", "symptom") for n in ranks]
    texts = [f"Has morbus{n}x and signum{n}x." for n in [1, *ranks] for _ in range(5)]
    return built(tmp_path_factory.mktemp("wide"), texts, terms)


@pytest.fixture
def raters():
    header = ("stratum", "disease", "symptom", "rating")
    return [
        write_csv(f"{name}.csv", [header, *((*row[:3], row[column]) for row in RATINGS)])
        for column, name in enumerate(["a", "b", "c"], 3)
    ]


def test_reference_is_matched_through_synonyms_and_roll_ups(small):
    Path("reference.tsv").write_text(REFERENCE)
    score = small.evaluate_reference("reference.tsv")
    assert (score.n_rows, score.n_matched_rows) == (12, 11)
    # The notes lack diplopia, and the reference lacks photophobia.
    assert (score.n_diseases, score.n_symptoms, score.n_reference_pairs) == (3, 9, 9)
    assert score.selections["selected"] == Hits(8, 6)
    assert score.top_five == {"rank": Hits(9, 6), "chi_square": Hits(9, 6), "count": Hits(10, 7)}
    assert "selected 8 6 0.75 0.6667" in " ".join(str(score).split())
    assert small.evaluate_reference("reference.tsv", "reference.tsv") == score
    assert small.evaluate_reference("reference.tsv", min_cases=13).selections["selected"] == Hits(7, 5)
    assert "No disease could be scored" in str(small.evaluate_reference("reference.tsv", min_cases=31))


def test_top_five_follows_each_ranking(small):
    Path("reference.tsv").write_text(REFERENCE)
    changed = Warehouse(shutil.copy(small.path, "changed.duckdb"))
    with changed.open(write=True) as database:
        database.execute("UPDATE ranked_pairs SET rank = 0 WHERE subject = 'pneumonia' AND object = 'fatigue'")
    top_five = changed.evaluate_reference("reference.tsv").top_five
    assert (top_five["rank"], top_five["chi_square"]) == (Hits(9, 7), Hits(9, 6))


@pytest.mark.parametrize(
    ("text", "message"),
    [("disease,symptom\n", "no pairs"), ("disease,x\na,b\n", "no symptom column"), ("disease,symptom\n,b\n", "row 2")],
)
def test_bad_reference(small, text, message):
    Path("reference.csv").write_text(text)
    with pytest.raises(EtlError, match=message):
        small.evaluate_reference("reference.csv")


def test_sample_is_seeded_and_drawn_from_the_strata(wide):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        wide.evaluate_sample(name, seed=seed)
    assert read_csv("a") == read_csv("b") != read_csv("c")
    assert [row["stratum"] for row in read_csv("a") if row["symptom"]] == list("111222333444")

    wide.evaluate_sample("all", per_stratum=99)
    ranks = {(int(row["stratum"]), int(row["disease"][-3:])) for row in read_csv("all")}
    limits = {1: (1, 20), 2: (40, 60), 3: (90, 110), 4: (140, 160)}
    assert ranks == {(stratum, n) for stratum, (first, last) in limits.items() for n in range(first, last + 1)}


def test_sample_is_safe_in_a_spreadsheet_and_reads_back(wide):
    wide.evaluate_sample("sample.csv")
    rows = read_csv("sample.csv")
    assert all(row["symptom"].startswith("'+") for row in rows if row["symptom"])
    answers = [[*list(row.values())[:3], "direct" if row["symptom"] else ""] for row in rows]
    page = wide.evaluate_ratings(write_csv("sample.csv", [list(rows[0]), *answers]))
    assert page.table("Precision").rows[0] == ("direct only", "all", 12, 12, 0, 1, 1)
    assert "recall says nothing" in str(page)
    with pytest.raises(EtlError, match="may hold a rater's answers"):
        wide.evaluate_sample("sample.csv")


def test_sample_of_few_diseases_says_so(small):
    page = small.evaluate_sample("sample.csv")
    assert [row[2:] for row in page.table("Sample").rows] == [(3, 9), (0, 0), (0, 0), (0, 0)]
    assert "only 3 diseases" in str(page)


def test_ratings_match_hand_worked_numbers(small, raters):
    page = small.evaluate_ratings(*raters, tie_breaker="b")
    assert page.table("Precision").rows == [
        ("direct only", "all", 8, 3, 2, 3 / 8, 3 / 5),
        ("direct only", "1", 5, 2, 1, 2 / 5, 2 / 3),
        ("direct only", "2", 3, 1, 1, 1 / 3, 1 / 2),
        ("with indirect", "all", 8, 6, 3, 6 / 8, 6 / 9),
        ("with indirect", "1", 5, 4, 1, 4 / 5, 4 / 5),
        ("with indirect", "2", 3, 2, 2, 2 / 3, 2 / 4),
    ]
    assert [row["pairs"] for row in page.table("Ratings")] == [3, 2, 1, 1, 1]
    # Classes: 8 of 9 agree, and 5*4 + 2*3 + 2*2 = 30 of 81 by chance. Ratings: 7 of 9, and 26 of 81.
    assert page.table("Agreement").rows[0] == ("a", "b", 9, 42 / 51, 37 / 55)


def test_tie_breaker_decides_a_three_way_split(small, raters):
    def n_right(tie_breaker):
        rows = small.evaluate_ratings(*raters, tie_breaker=tie_breaker).table("Precision")
        return [row["right"] for row in rows if row["stratum"] == "all"]

    assert (n_right(None), n_right("c.csv")) == ([4, 6], [3, 5])
    with pytest.raises(EtlError, match="a, b, c"):
        n_right("d")
    with pytest.raises(EtlError, match="once"):
        small.evaluate_ratings(raters[0], raters[0])


def test_a_tie_that_the_tie_breaker_took_no_side_in_has_no_verdict():
    assert combined({"a": "direct", "b": "none"}, "c") is None
    assert combined({"a": "close", "b": "remote", "c": "direct"}, "c") == "remote"


def test_unrated_pairs_are_left_out_and_counted(small):
    page = small.evaluate_ratings(
        write_csv("a.csv", [("disease", "symptom", "rating"), ("migraine", "nausea", "none")])
    )
    assert page.table("Precision").rows[0] == ("direct only", "all", 1, 0, 0, 0, None)
    assert "nobody rated them: 2 of the 3" in str(page)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("gout,joint pain,yes,", "row 2: its rating is not one of"),
        ("gout,,direct,", "row 2: it has a rating but no symptom"),
        ("guot,joint pain,direct,", "row 2: its disease is not in the vocabulary"),
        ("pneumonia,cough,direct,\npneumonia,dry cough,none,", "row 3: it counts as the same pair as row 2"),
        ("gout,joint pain,direct,n/a", "row 2: its stratum"),
        ("gout,joint pain,,", "has no ratings"),
    ],
)
def test_bad_ratings(small, rows, message):
    Path("a.csv").write_text(f"disease,symptom,rating,stratum\n{rows}\n")
    with pytest.raises(EtlError, match=message):
        small.evaluate_ratings("a.csv")


def test_kappa_matches_scikit_learn():
    chance = random.Random(0)
    for size in (5, 30, 200):
        first = chance.choices(list(CLASSES), k=size)
        second = [chance.choice([rating, chance.choice(list(CLASSES))]) for rating in first]
        assert kappa(first, second) == pytest.approx(cohen_kappa_score(first, second))
    assert kappa(["direct"] * 3, ["direct"] * 3) is None
    assert kappa([], []) is None
