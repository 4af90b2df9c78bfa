from pathlib import Path

import pytest

from tests.helpers import built, column, findings, write_csv

# Made-up identifiers: CUI, semantic types, then the preferred name and other strings.
UMLS = [
    ("C9000001", "T047", "Pneumonia", "Lungfog"),
    ("C9000002", "T047", "Zorbic rhinitis", "cold", "zorbic quell"),
    ("C9000003", "T047", "Chronic obstructive lumen disease", "COLD", "zorbic quell"),
    ("C9000004", "T033", "Difficulty", "at home", "No fever", "History of asthma"),
    ("C9000005", "T184 T047", "Quellitis", "Quellitis, NOS", "all"),
    ("C9000006", "T184", "Zorbic cough"),
    ("C9000007", "T184", "Cough"),
    ("C9000008", "T121", "Quellomab"),
    ("C9000009", "T023", "Zorbic gland"),
    ("C9000010", "T047", "Asthma"),
    ("C9000011", "T047", "Asthma"),
    ("C9000012", "T033", "Normocephalic"),
    ("C9000013", "T121 T123", "Quellinine"),
]


def write_umls(folder):
    folder.mkdir()
    strings, types = [], []
    for cui, semantic_types, *terms in UMLS:
        for number, term in enumerate(terms):
            status = "S" if number else "P"
            strings.append(f"{cui}|ENG|{status}|L1|PF|S1|Y|A1||||TEST|PT|X1|{term}|0|N||\n")
        types += [f"{cui}|{tui}|B1|Type|AT1||\n" for tui in semantic_types.split()]
    (folder / "MRCONSO.RRF").write_text("".join(strings))
    (folder / "MRSTY.RRF").write_text("".join(types))
    (folder / "MRREL.RRF").write_text("C9000006|A1|SCUI|PAR|C9000007|A2|SCUI||R1||TEST|TEST|||N||\n")
    return folder


@pytest.fixture
def with_umls(new_warehouse):
    warehouse = new_warehouse()
    warehouse.load("umls", write_umls(Path("umls")))
    return warehouse


def test_umls_adds_concepts_and_wordings_but_no_noise(with_umls):
    texts = {
        "joined": "Has lungfog and a zorbic cough.",
        "new": "Has quellitis. Takes quellomab.",
        "noise": "All well at home, some difficulty. It is cold outside. Zorbic gland. Zorbic quell. No fever. "
        "Normocephalic. Quellinine 1.2.",
    }
    built(with_umls, [{"note_id": note, "text": text} for note, text in texts.items()])
    assert findings(with_umls) == {"joined": ["cough", "pneumonia"], "new": ["Quellitis", "Quellomab"]}
    assert column(with_umls, "SELECT text FROM mentions WHERE note_id = 'noise'") == ["fever"]

    concepts = {row["cui"]: row for row in with_umls.sql("FROM concepts WHERE cui LIKE 'C90000%'")}
    assert concepts["C9000001"]["concept_id"] == "core:pneumonia"
    assert concepts["C9000005"]["category"] == "disease"
    assert concepts["C9000002"]["concept_id"] != concepts["C9000003"]["concept_id"]
    # Two CUIs of one name stay two concepts, and both count as ours.
    assert [concepts[cui]["counts_as"] for cui in ("C9000010", "C9000011")] == ["core:asthma"] * 2


def test_a_meaning_in_two_vocabularies_is_one_concept(new_warehouse):
    Path("own.obo").write_text(
        "format-version: 1.2\nontology: own\n\n"
        '[Term]\nid: OWN:1\nname: Fever\nsynonym: "zorbic heat" EXACT []\n\n'
        "[Term]\nid: OWN:2\nname: quellitis\n"
    )
    warehouse = new_warehouse()
    warehouse.load("ontology", "own.obo", category="disease")
    built(warehouse, [{"note_id": "a", "text": "Has fever, zorbic heat and quellitis."}])
    assert column(warehouse, "SELECT concept_id FROM findings ORDER BY 1") == ["OWN:2", "core:fever"]
    shared = "SELECT lower(term) FROM concept_terms GROUP BY 1 HAVING count(DISTINCT concept_id) > 1"
    assert column(warehouse, shared) == []


def test_a_sites_terms_win_and_keep_their_ids(new_warehouse):
    terms = [
        {"term": "the wheezles", "concept_id": "core:wheezing", "name": "wheezing", "category": "symptom"},
        {"term": "lung fog", "concept_id": "L-7", "name": "Pneumonia", "category": "disease"},
        {"term": "sugars", "concept_id": "L-8", "name": "sugar trouble", "category": "disease"},
    ]
    warehouse = new_warehouse()
    warehouse.load("terms", write_csv("terms.csv", terms))
    built(warehouse, [{"note_id": "a", "text": "Has the wheezles, lung fog, pneumonia and sugars."}])
    found = column(warehouse, "SELECT concept_id FROM mentions ORDER BY start_char")
    assert found == ["core:wheezing", "L-7", "L-7", "L-8"]
