"""Senses from each source, through a whole build."""

import csv
from pathlib import Path

from tests.helpers import built, column, notes, write_csv


def senses_given(warehouse, text):
    return column(warehouse, f"SELECT DISTINCT sense FROM abbreviation_mentions WHERE text = '{text}' ORDER BY 1")


def concepts_given(warehouse):
    query = "SELECT text, list(DISTINCT lower(name)) FROM mentions JOIN concepts USING (concept_id) GROUP BY 1"
    return dict(warehouse.sql(query).rows)


def test_abbreviations_reach_mentions_and_room_air_is_no_disease(new_warehouse):
    rows = notes((2, "Has CHF, with SOB and CP. Sats 95% on RA."), (1, "RA flare; on methotrexate."))
    warehouse = built(new_warehouse(), rows)
    found = concepts_given(warehouse)
    assert {"CHF", "SOB", "CP"} <= found.keys()
    assert (found["CP"], found["RA"]) == (["chest pain"], ["rheumatoid arthritis"])
    assert column(warehouse, "SELECT note_id FROM mentions WHERE text = 'RA'") == ["n2"]
    shown = warehouse.show("RA").table("Senses").rows
    assert shown[:2] == [("room air", 2, "core"), ("rheumatoid arthritis", 1, "core")]
    assert column(warehouse, "SELECT same_as FROM abbreviation_senses WHERE sense = 'right atrial'") == ["right atrium"]


def test_umls_and_adam_senses_merge_with_the_core(new_warehouse):
    terms = [
        ("C9000001", "P", "Coronary Arteriosclerosis"),
        ("C9000001", "S", "CAD"),
        ("C9000001", "S", "CAD - Coronary artery diseases"),
        ("C9000002", "P", "Zonal quiet vasculitis (ZQV)"),
        ("C9000003", "P", "Cough variant (FINDING)"),
        ("C9000004", "P", "XQ - Something unrelated"),
    ]
    Path("MRCONSO.RRF").write_text(
        "".join(f"{cui}|ENG|{status}|L1|PF|S1|Y|A1||||TEST|PT|X1|{term}|0|N||\n" for cui, status, term in terms)
    )
    Path("adam").write_text(
        "CAD\tCAD:90\tdisease, coronary artery:90:0.9\t0.9\t90\nQZT\tQZT:9\tquiet zone test:9:0.9\t0.9\t9\n"
    )
    Path("labels.txt").write_text("{{ZQV|zonal quiet vasculitis}}, {{QZT|quiet zone test}}")
    warehouse = new_warehouse()
    warehouse.load("umls", "MRCONSO.RRF")
    warehouse.load("adam", "adam")
    built(warehouse, notes((1, "Known CAD and ZQV. The QZT was normal.")))

    assert set(
        warehouse.sql("SELECT abbreviation, source FROM abbreviation_senses WHERE source LIKE 'umls%'").rows
    ) == {
        ("CAD", "umls"),
        ("CAD", "umls+abbr"),
        ("ZQV", "umls+abbr"),
    }
    merged = "SELECT sense, cui, sources, n_occurrences FROM sense_inventory WHERE sources LIKE '%core, %'"
    assert warehouse.sql(merged).rows == [("coronary artery disease", "C9000001", "adam, core, umls, umls+abbr", 1)]
    assert senses_given(warehouse, "ZQV") == ["Zonal quiet vasculitis"]
    assert senses_given(warehouse, "QZT") == ["quiet zone test"]
    coverage = {row[0]: row[2] for row in warehouse.evaluate_abbreviations("labels.txt").table("Inventories").rows}
    assert coverage == {"core": 0, "UMLS": 0, "UMLS+Abbr": 0.5, "ADAM": 0.5}


def test_definitions_serve_their_own_note_and_others_but_names_stay_inside(new_warehouse):
    rows = notes(
        (1, "Has plantar fasciitis (PLFA). PLFA is worse. Seen with Jorvik Quenby (JQ). Record ZX48213, or KQ77."),
        (1, "PLFA again. JQ called."),
        (1, "A renal abscess (RA) was drained. The RA is smaller."),
        (1, "Sats 97% on RA."),
    )
    warehouse = built(new_warehouse(), rows)
    assert senses_given(warehouse, "PLFA") == ["plantar fasciitis"]
    assert column(warehouse, "SELECT DISTINCT note_id FROM mentions WHERE text = 'PLFA' ORDER BY 1") == ["n0", "n1"]
    by_note = "SELECT DISTINCT note_id, sense FROM abbreviation_mentions WHERE text IN ('RA', 'JQ') ORDER BY 1"
    assert warehouse.sql(by_note).rows == [
        ("n0", "jorvik quenby"),
        ("n1", None),
        ("n2", "renal abscess"),
        ("n3", "room air"),
    ]
    exported = "".join(path.read_text(encoding="utf-8") for path in warehouse.export(out="out")).lower()
    assert "plfa" in exported
    assert [secret for secret in ("quenby", "jq,", "zx48213", "kq77") if secret in exported] == []


def test_the_review_loop(new_warehouse):
    warehouse = built(
        new_warehouse(), notes((2, "Has ZQV and QXT. Sats 95% on RA, hdk and z/q today or tomorrow in OR."))
    )
    (path,) = warehouse.export("unresolved_abbreviations", out="review")
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert {"ZQV", "QXT", "hdk"} <= {row["abbreviation"] for row in rows}
    assert all("PATIENT DATA" in row["notice"] for row in rows)

    answers = {"ZQV": "pneumonia", "QXT": "-", "hdk": "headache"}
    added = {"z/q": "zone check", "RA": "rapid assessment", "OR": "outpatient review"}
    rows = [row | {"sense": answers.get(row["abbreviation"], "")} for row in rows]
    rows += [{"abbreviation": form, "sense": sense} for form, sense in added.items()]
    warehouse.load("abbreviations", write_csv(path, rows))
    warehouse.build()
    for form, sense in (answers | added | {"or": "-"}).items():
        assert senses_given(warehouse, form) == [sense] * (sense != "-"), form
    assert concepts_given(warehouse) == {"ZQV": ["pneumonia"], "hdk": ["headache"]}
    assert warehouse.sql("FROM unresolved_abbreviations").rows == []


def test_a_site_acronym_is_its_concept_only_in_capitals(new_warehouse):
    warehouse = new_warehouse()
    term = {"term": "WALK", "concept_id": "site:1", "name": "wandering ankle locking", "category": "disease"}
    warehouse.load("terms", write_csv("terms.csv", [term]))
    built(warehouse, notes((1, "She has WALK but can walk to the shops.")))
    assert warehouse.sql("SELECT text, concept_id FROM mentions").rows == [("WALK", "site:1")]
    assert warehouse.sql("SELECT text, sense FROM abbreviation_mentions").rows == [("WALK", "wandering ankle locking")]
