from functools import partial

import pytest

from etl.errors import EtlError
from etl.load.terms import load_terms

HEADER = "term,concept_id,name,category,cui\n"


@pytest.fixture
def load(load_file, database):
    return partial(load_file, load_terms, database, name="terms.csv")


def test_rows_of_one_concept_are_gathered(load, database):
    assert load(HEADER + "grippe,01,Flu,Disease,c0021400\n the flu ,01,,,\nASA,C0004057,,drugs,").n_rows == 3
    assert database.rows("SELECT source, concept_id, name, category, cui, terms FROM loaded_concepts") == [
        ("site", "01", "Flu", "disease", "C0021400", ["grippe", "the flu"]),
        ("site", "C0004057", "ASA", "drug", "C0004057", ["ASA"]),
    ]


@pytest.mark.parametrize("row", [",2,B,drug,", "b,,B,drug,", "b,2,B,pill,", "b,2,B,drug,12", "b,1,A,drug,"])
def test_a_bad_row_is_named(load, row):
    with pytest.raises(EtlError, match="row 3"):
        load(HEADER + "a,1,A,disease,\n" + row)


def test_an_edited_file_replaces_its_earlier_load_only(load, database):
    load(HEADER + "other,2,B,drug,", name="other.csv")
    for term in ("first", "second", "first"):
        load(HEADER + f"{term},1,A,drug,")
        assert database.rows("SELECT terms[1] FROM loaded_concepts ORDER BY concept_id") == [
            (term,),
            ("other",),
        ]
    assert load(HEADER + "first,1,A,drug,").was_already_loaded
    assert database.value("SELECT count(*) FROM loads") == 2


def test_pasted_spaces_and_accents_are_made_plain(load, database):
    load(HEADER + "Sjo\u0308gren\xa0syndrome\0,1,,disease,")
    assert database.value("SELECT terms FROM loaded_concepts") == ["Sjögren syndrome"]
