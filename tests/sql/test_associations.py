import random

import pytest

from etl import Warehouse
from tests.helpers import built, column, notes, pair

BACKGROUND = (300, "Came for a routine check.")


def test_counts_and_statistics_of_a_hand_worked_table(new_warehouse):
    rows = notes(
        (30, "Has asthma and wheezing. Takes albuterol."),
        (70, "Has asthma."),
        (30, "Has wheezing."),
        (1, "Has gout and a rash."),
        (869, "Well."),
    )
    warehouse = built(new_warehouse(), rows)
    found = pair(warehouse, "asthma", "wheezing")
    assert [found[name] for name in ("n_both", "n_subject", "n_object", "n_cases")] == [30, 100, 60, 1000]
    assert found["chi_square"] == pytest.approx(113.475, abs=0.001)
    assert found["odds_ratio"] == pytest.approx(30 * 870 / (70 * 30))
    assert found["odds_ratio_low"] < found["odds_ratio"] < found["odds_ratio_high"]
    assert (found["share"], found["rank"], found["link"], found["is_selected"]) == (0.3, 1, "direct", True)
    assert pair(warehouse, "gout", "rash") is None
    assert warehouse.sql("SELECT disease, drug FROM disease_drugs").rows == [("asthma", "albuterol")]


def test_a_companion_in_two_cases_does_not_overrule_a_pairs_own_evidence(new_warehouse):
    rows = notes(
        (2, "Has pneumonia and anemia. Reports cough."),
        (3, "Has pneumonia and anemia."),
        (2, "Has pneumonia. Reports cough."),
        (40, "Has pneumonia."),
        (8, "Has anemia. Reports cough."),
        (20, "Has anemia."),
        (8, "Reports cough."),
        (1500, "Well."),
    )
    assert pair(built(new_warehouse(), rows), "pneumonia", "cough")["link"] == "direct"


@pytest.mark.parametrize("companion", ["Has coronary artery disease.", "History of coronary artery disease."])
def test_a_companion_disease_explains_an_indirect_pair(new_warehouse, companion):
    rows = notes(
        (40, f"Has diabetes. {companion} Reports chest pain."),
        (20, f"Has diabetes. {companion}"),
        (40, f"{companion} Reports chest pain."),
        (20, companion),
        (60, "Has diabetes. Reports polyuria."),
        (10, "Reports chest pain."),
        (800, "Well."),
    )
    warehouse = built(new_warehouse(), rows)
    found = pair(warehouse, "diabetes mellitus", "chest pain")
    assert (found["link"], found["explained_by"]) == ("indirect", "coronary artery disease")
    assert pair(warehouse, "diabetes mellitus", "polyuria")["link"] == "direct"

    Warehouse(warehouse.path, {"associations.include_indirect": False}).build()
    assert not pair(warehouse, "diabetes mellitus", "chest pain")["is_selected"]
    Warehouse(warehouse.path, {"associations.selection": "volume"}).build()
    assert column(warehouse, "SELECT bool_and(is_selected = passes_volume_cutoff) FROM associations") == [True]


def test_one_patient_cannot_carry_a_pair(new_warehouse):
    rows = notes(
        (40, "Has gout and hiccups.", {"patient_id": "alone"}),
        (40, "Has asthma and a rash.", {"patient_id": "frequent"}),
        (2, "Has asthma and a rash."),
        (25, "Has asthma."),
        (25, "Has a rash."),
        BACKGROUND,
    )
    warehouse = built(new_warehouse(), rows)
    assert pair(warehouse, "gout", "hiccups") is None
    found = pair(warehouse, "asthma", "rash")
    assert (found["n_both"], found["n_patients"], found["is_selected"]) == (42, 3, False)


def test_unrelated_concepts_yield_nothing(new_warehouse):
    chance = random.Random(3)
    diseases = ["asthma", "gout", "anemia", "psoriasis", "cirrhosis", "pneumonia", "epilepsy", "glaucoma"]
    symptoms = ["cough", "fever", "nausea", "rash", "headache", "tremor", "fatigue", "dizziness"]
    rows = notes(*((1, f"Has {chance.choice(diseases)}. Has {chance.choice(symptoms)}.") for _ in range(2000)))
    warehouse = built(new_warehouse(), rows)
    assert column(warehouse, "SELECT count(*) FROM associations") == [64]
    assert column(warehouse, "SELECT count(*) FROM disease_symptoms") == [0]
    unranked = "SELECT count(*) FROM associations WHERE (n_both * n_cases > n_subject * n_object) <> (rank IS NOT NULL)"
    assert column(warehouse, unranked) == [0]


def test_a_large_corpus_does_not_make_a_trivial_effect_count(new_warehouse):
    rows = notes((3600, "Gout. Fever."), (6400, "Gout."), (3000, "Fever."), (7000, "Well."))
    found = pair(built(new_warehouse(), rows), "gout", "fever")
    assert found["q_value"] < 1e-10
    assert not found["is_selected"]


def test_a_pair_that_restates_the_disease_is_dropped(new_warehouse):
    warehouse = built(new_warehouse(), notes((20, "Has anxiety disorder. Has anxiety. Has insomnia."), BACKGROUND))
    assert column(warehouse, "SELECT symptom FROM disease_symptoms") == ["insomnia"]


def test_other_relations_and_a_split_by_year(new_warehouse):
    settings = {
        "relations.disease_disease.enabled": True,
        "relations.denied": {"subject": "drug", "object": "symptom", "negated": False},
        "associations.split_by": "year",
    }
    text = "Has gout and psoriasis. Takes allopurinol. Has a rash. No fever."
    rows = notes(
        (12, text, {"note_date": "2020-05-01"}),
        (100, "Well.", {"note_date": "2020-05-01"}),
        (5, text, {"note_date": "2021-05-01"}),
        (50, "Well.", {"note_date": "2021-05-01"}),
    )
    warehouse = built(new_warehouse(settings), rows)
    assert pair(warehouse, "gout", "psoriasis")["relation"] == "disease_disease"
    assert pair(warehouse, "allopurinol", "fever")["relation"] == "denied"
    assert pair(warehouse, "gout", "fever") is None
    by_year = "SELECT group_name, n_both, n_cases FROM associations_by_group WHERE subject = 'gout' AND object = 'rash'"
    assert sorted(warehouse.sql(by_year).rows) == [("2020", 12, 112), ("2021", 5, 55)]
    assert pair(warehouse, "gout", "rash")["n_both"] == 17
