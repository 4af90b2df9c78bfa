import pytest

from etl.errors import EtlError
from etl.load.ontology import load_ontology

HEADER = "concept_id\tconcept_name\tdomain_id\tvocabulary_id\tconcept_class_id\tconcept_code\n"
ATHENA = HEADER + (
    '1\t"Wet lung\tCondition\tSNOMED\tClinical Finding\t11\n'
    "2\tCough\tCondition\tICD10CM\t3-char billing code\tR99\n"
    '3\tPill 5"\tDrug\tRxNorm\tIngredient\t33\n'
    "4\tX-ray\tProcedure\tSNOMED\tProcedure\t44\n"
)


def obo(*numbers):
    return "".join(f"[Term]\nid: X:{number}\nname: term {number}\n" for number in numbers)


def categories(database):
    return dict(database.rows("SELECT concept_id, category FROM loaded_concepts"))


def test_athena_concepts(database, load_file):
    load_file(load_ontology, database, ATHENA, "CONCEPT.csv")
    assert categories(database) == {"OMOP:1": "disease", "OMOP:2": "symptom", "OMOP:3": "drug", "OMOP:4": "other"}
    assert database.rows("SELECT source, name, terms FROM loaded_concepts LIMIT 1") == [("omop", '"Wet lung', [])]


def test_a_finding_is_a_symptom_where_disorders_have_their_own_class(database, load_file):
    load_file(load_ontology, database, ATHENA + "5\tFlu\tCondition\tSNOMED\tDisorder\t55\n", "CONCEPT.csv")
    assert [categories(database)[f"OMOP:{number}"] for number in (1, 5)] == ["symptom", "disease"]


def test_a_comma_export_replaces_only_its_own_concepts(database, load_file):
    load_file(load_ontology, database, ATHENA, "CONCEPT.csv")
    load_file(load_ontology, database, 'CONCEPT_ID,CONCEPT_NAME,DOMAIN_ID\n4,"Ray, X",Drug\n', "more.csv")
    assert database.value("SELECT count(*) FROM loaded_concepts") == 4
    assert categories(database)["OMOP:4"] == "drug"


def test_a_concept_without_a_number_is_a_bad_row(database, load_file):
    content = ATHENA + "five\tFlu\tCondition\tSNOMED\tDisorder\t55\n"
    with pytest.raises(EtlError, match="row 6: its concept_id"):
        load_file(load_ontology, database, content, "CONCEPT.csv")
    assert load_file(load_ontology, database, content, "CONCEPT.csv", skip_bad_rows=True).n_rows == 4


def test_an_unknown_ontology_asks_for_its_category(database, load_file):
    assert "--category" in load_file(load_ontology, database, obo(1), "x.obo").remarks[0]
    load_file(load_ontology, database, obo(1), "x.obo", category="drug")
    assert database.rows("SELECT category, terms FROM loaded_concepts") == [("drug", ["term 1"])]


def test_a_new_release_replaces_the_old_but_not_another_file(database, load_file):
    for name, numbers in {"old.obo": (1, 2), "other.obo": (7,), "new.obo": (2, 3)}.items():
        load_file(load_ontology, database, obo(*numbers), name, category="drug")
    assert sorted(categories(database)) == ["X:2", "X:3", "X:7"]
    assert load_file(load_ontology, database, obo(2, 3), "new.obo", category="drug").was_already_loaded


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("<rdf:RDF/>", {}, "neither an OBO"),
        (obo(1), {"category": "x"}, "no category"),
        ("", {"format": "obo"}, "no .Term"),
    ],
)
def test_refusals(database, load_file, content, options, message):
    with pytest.raises(EtlError, match=message):
        load_file(load_ontology, database, content, "x", **options)
