import re
from collections import Counter

import pyarrow as pa

from etl.model_files import items, model_rows
from etl.text.clues import learned_clues
from etl.text.inventory import MOST_SENSES
from etl.text.spelling import form_key, wording_key
from etl.text.tokens import Text, tokenize
from scripts import abbreviation_patterns

ROWS = model_rows("abbreviations/senses/*.tsv")
SENSES = [row for row in ROWS if row["sense"] != "-"]


def repeated(keys):
    return [key for key, count in Counter(keys).items() if count > 1]


def test_rows_are_complete_and_trimmed():
    assert [row for row in ROWS if not (row["abbreviation"] and row["sense"] and float(row["weight"]) > 0)] == []
    assert [row for row in ROWS if any(cell != " ".join(cell.split()) for cell in row.values())] == []
    assert max(Counter(form_key(row["abbreviation"]) for row in ROWS).values()) < MOST_SENSES


def test_no_sense_is_its_own_abbreviation():
    assert [row for row in SENSES if row["sense"].lower() == row["abbreviation"].lower()] == []


def test_each_wording_belongs_to_one_sense_of_its_form():
    wordings = [
        (form_key(row["abbreviation"]), key)
        for row in ROWS
        for key in set(map(wording_key, [row["sense"], *items(row["also"])]))
    ]
    assert repeated(wordings) == []


def test_a_clue_is_one_token_or_a_known_section():
    clues = {clue.rstrip("!~") for row in ROWS for clue in items(row["clues"])} - {"=parts"}
    sections = {"@british", *("@" + row["section"] for row in model_rows("text/headers.tsv"))}
    assert {clue for clue in clues if clue.startswith("@")} <= sections
    words = {re.sub(r"^[<>+](?=.)", "", clue) for clue in clues - sections} - {"##"}
    assert words - set(tokenize(Text.of(pa.array(words, pa.string())))[1].spelled()) == set()


def test_learned_clues_belong_to_listed_senses():
    assert learned_clues().keys() - {row["sense"] for row in SENSES} == set()


def test_patterns_are_what_their_script_writes():
    assert abbreviation_patterns.PATTERNS.read_text(encoding="utf-8") == abbreviation_patterns.table()
