from etl import Warehouse
from tests.helpers import built, column, findings, notes, pair, write_csv

TEXT = "Café visit. Has asthma. Denies fever. Mother has gout. Takes aspirin and warfarin."


def span(word, category, **columns):
    start = TEXT.index(word)
    place = {"note_id": "a", "start_char": start, "end_char": start + len(word)}
    return place | {"concept_id": f"X-{word}", "name": f"their {word}", "category": category} | columns


def test_our_rules_fill_only_the_flags_that_the_tool_leaves_unsaid(new_warehouse):
    warehouse = new_warehouse()
    warehouse.load("notes", write_csv("notes.csv", [{"note_id": "a", "text": TEXT}]))
    given = [span("fever", "symptom"), span("gout", "disease", is_family="false"), span("asthma", "disease")]
    warehouse.load("nlp", write_csv("nlp.csv", given))
    warehouse.build()
    flags = "SELECT text, is_negated, is_family, cue FROM mentions WHERE source <> 'built-in' ORDER BY start_char"
    assert warehouse.sql(flags).rows == [
        ("asthma", False, False, None),
        ("fever", True, False, "denies"),
        ("gout", False, False, None),
    ]


def test_loaded_mentions_replace_ours_only_for_the_categories_that_they_cover(new_warehouse):
    warehouse = built(new_warehouse(), [{"note_id": "a", "text": TEXT}, {"note_id": "b", "text": "On aspirin."}])
    warehouse.load("nlp", write_csv("nlp.csv", [span("aspirin", "drug")]))
    warehouse.build()
    assert findings(warehouse) == {"a": ["asthma", "their aspirin"], "b": ["aspirin"]}
    Warehouse(warehouse.path, {"nlp.replace": "note"}).build()
    assert findings(warehouse)["a"] == ["their aspirin"]
    Warehouse(warehouse.path, {"nlp.replace": "nothing"}).build()
    assert findings(warehouse)["a"] == ["aspirin", "asthma", "their aspirin", "warfarin"]


def test_nlp_output_alone_makes_a_knowledge_base(new_warehouse):
    rows = [{"note_id": number, "concept_id": "S2", "category": "symptom"} for number in range(10, 100)]
    for number in range(10):
        rows += [
            {"note_id": number, "concept_id": "D1", "category": "disease", "name": "quellitis"},
            {"note_id": number, "concept_id": "S1", "category": "symptom"},
        ]
    warehouse = new_warehouse()
    warehouse.load("nlp", write_csv("nlp.csv", rows))
    warehouse.build()
    assert warehouse.sql("SELECT disease, symptom, n_both, n_cases FROM disease_symptoms").rows == [
        ("quellitis", "S1", 10, 100)
    ]
    assert column(warehouse, "SELECT DISTINCT is_negated FROM mentions") == [None]


def test_codes_that_nothing_describes_are_named_with_what_to_load(new_warehouse):
    rows = [{"note_nlp_id": 1, "note_id": "a", "note_nlp_concept_id": "9000001", "term_exists": "Y"}]
    warehouse = new_warehouse()
    warehouse.load("nlp", write_csv("NOTE_NLP.csv", rows))
    warehouse.build()
    assert "OMOP:9000001" in str(warehouse.summary())
    assert "etl load ontology" in str(warehouse.summary())

    concept = {"concept_id": "9000001", "concept_name": "Pneumonia", "domain_id": "Condition", "vocabulary_id": "X"}
    warehouse.load("ontology", write_csv("CONCEPT.csv", [concept | {"concept_class_id": "X", "concept_code": "1"}]))
    warehouse.build()
    assert findings(warehouse) == {"a": ["pneumonia"]}
    assert "OMOP:9000001" not in str(warehouse.summary())


def test_a_patient_named_only_by_the_tool_is_still_one_patient(new_warehouse):
    warehouse = new_warehouse()
    warehouse.load("notes", write_csv("notes.csv", notes((6, "Gout with rash."), (20, "Well."))))
    given = [{"note_id": f"n{n}", "patient_id": "P1", "concept_id": "X", "category": "drug"} for n in range(6)]
    warehouse.load("nlp", write_csv("nlp.csv", given))
    warehouse.build()
    assert len(findings(warehouse)) == 6
    assert pair(warehouse, "gout", "rash") is None
