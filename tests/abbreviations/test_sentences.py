"""In sentences.txt every abbreviation is marked, so a regression costs two lines."""

import re
from pathlib import Path

from etl import Warehouse

SENTENCES = Path(__file__).with_name("sentences.txt")


def test_every_marked_abbreviation_and_no_other_is_found_and_expanded():
    page = Warehouse().evaluate_abbreviations(SENTENCES, errors=True)
    assert page.table("Errors").rows == []
    n_marked = len(re.findall(r"\{\{", SENTENCES.read_text(encoding="utf-8")))
    assert page.table("Expansion").rows[0] == ("rightly expanded", n_marked, 1)
