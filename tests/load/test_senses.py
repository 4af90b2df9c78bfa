from functools import partial

import pytest

from etl.errors import EtlError
from etl.load.senses import load_abbreviations, load_adam

REVIEW_HEADER = "\ufeffabbreviation,n_occurrences,n_notes,suggestions,sense\n"


@pytest.fixture
def load(load_file, database):
    return partial(load_file, load_abbreviations, database, name="list")


def senses(database):
    return database.rows("SELECT source, abbreviation, sense, cui, frequency FROM loaded_senses ORDER BY ALL")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("E0000001|HF|acronym|E0000002|heart failure|\n", ("lrabr", "HF", "heart failure", None, None)),
        ("# = fracture, closed \r\n", ("list", "#", "fracture, closed", None, None)),
        ('"abr","long_form"\n"eq","a = b"\n', ("list", "eq", "a = b", None, None)),
        ("GroupID|SF|LF|Source\n1|NA|sodium|a\n1|NA|sodium|b", ("list", "NA", "sodium", None, None)),
        ("Short form;Meaning;Frequency\nHF;heart failure;0,5", ("list", "HF", "heart failure", None, 0.5)),
        (
            "abbreviation\tsense\tvariation\tCUI\tfrequency\nh_f\theart failure\th.f_1|h/f_9\tc0018801\t1",
            ("list", "h/f", "heart failure", "C0018801", 1),
        ),
    ],
)
def test_inventories_are_recognised(load, database, content, expected):
    load(content)
    assert senses(database) == [expected]


def test_adam(load_file, database):
    row = "IE\tIE:9|I:E:2\tin:out ratio:8:0.5|in out ratios:3:0.4\t0.5\t11\n"
    load_file(load_adam, database, "####\n# About #\n" + row, "adam")
    assert senses(database) == [
        ("adam", "I:E", "in:out ratio", None, 2),
        ("adam", "IE", "in:out ratio", None, 9),
    ]
    with pytest.raises(EtlError, match="row 2"):
        load_file(load_adam, database, row + "cut\tshort", "adam")
    with pytest.raises(EtlError, match="etl load abbreviations"):
        load_file(load_adam, database, "sf,lf\na,b", "adam")


def test_an_empty_sense_is_bad_except_in_a_review_file(load, database):
    with pytest.raises(EtlError, match="row 2: it has no sense"):
        load("abbreviation,sense\nXY,")
    loaded = load(REVIEW_HEADER + "'+ve,3,2,,positive\nJS,2,1,,'-\nXY,1,1,,\n")
    assert loaded.remarks == ["1 abbreviations have no answer yet"]
    assert senses(database) == [("site", "+ve", "positive", None, None), ("site", "JS", "-", None, None)]


def test_the_next_review_round_keeps_the_answers_it_does_not_list(load, database):
    load(REVIEW_HEADER + "A,1,1,,kept\nB,1,1,,wrong\nC,1,1,,withdrawn\n")
    load(REVIEW_HEADER + "B,1,1,,right\nC,1,1,,\n")
    assert [row[1:3] for row in senses(database)] == [("A", "kept"), ("B", "right")]


def test_an_edited_inventory_replaces_its_load_and_can_be_the_sites(load, database):
    load("sf,lf\nA,old")
    load("sf,lf\nB,new")
    load("sf,lf\nB,new", site=True)
    assert senses(database) == [("site", "B", "new", None, None)]
