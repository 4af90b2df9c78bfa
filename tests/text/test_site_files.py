"""A site's own headers and cues, and the flags of drugs and of other tools' spans."""

from pathlib import Path

import pyarrow as pa
import pytest

from etl import Warehouse
from etl.errors import EtlError
from etl.evaluate.scratch import built_from
from etl.text.cues import CueFinder


def test_site_headers_and_cues_add_to_ours_and_replace_them():
    Path("headers.csv").write_text("header,section\n{Old|Former} troubles,past history\nBackground,Intake\n")
    Path("cues.csv").write_text(
        "cue,effect,direction,reach,ends\n"
        "sans,negated,,,\nhas lifted,Negated,previous,0,\npossible,,,,\nsave,,,,negated\n"
    )
    texts = ["OLD TROUBLES: gout", "Background: gout", "Sans fever or rash save cough", "Fever has lifted"]
    texts += ["Possible gout"]
    warehouse = Warehouse(settings={"text.headers_file": "headers.csv", "text.cues_file": "cues.csv"})
    with built_from(warehouse, texts, ["mentions"]) as built:
        rows = built.rows(
            "SELECT text, section, is_negated, is_uncertain, is_historical, cue "
            "FROM mentions ORDER BY note_id, start_char"
        )
    assert rows == [
        ("gout", "past_history", False, False, True, "old troubles"),
        ("gout", "intake", False, False, False, None),
        ("fever", None, True, False, False, "sans"),
        ("rash", None, True, False, False, "sans"),
        ("cough", None, False, False, False, None),
        ("Fever", None, True, False, False, "has lifted"),
        ("gout", None, False, False, False, None),
    ]


@pytest.mark.parametrize(
    ("cells", "message"),
    [({"effect": "denied"}, "effect 'denied'"), ({"direction": "left"}, "direction"), ({"reach": "100"}, "reach")],
)
def test_a_wrong_cue_is_explained(cells, message):
    row = {"cue": "sans", "effect": "negated", "direction": "", "reach": "", "ends": ""} | cells
    with pytest.raises(EtlError, match=message):
        CueFinder([], [row], wordings=None)


@pytest.mark.parametrize(
    "text",
    ["Allergic to penicillin.", "Allergy to penicillin.", "She has a penicillin intolerance.", "ALLERGIES: penicillin"],
)
def test_the_drug_of_an_allergy_is_not_taken(read_notes, text):
    mentions = read_notes([f"Takes aspirin. {text}"]).mentions.to_pylist()
    flags = {mention["text"]: mention["is_hypothetical"] for mention in mentions}
    assert (flags["aspirin"], flags["penicillin"]) == (False, True)


@pytest.mark.parametrize(
    ("text", "span", "is_negated"),
    [
        ("No zorbling or flim.", "flim", True),
        ("The abdomen is not tender.", "abdomen is not tender", True),
        ("Has migraine without aura.", "migraine without aura", False),
        ("Throat pink without exudate.", "Throat pink without exudate", False),
        ("She is afebrile.", "afebrile", False),
    ],
)
def test_a_given_span_is_judged_as_a_whole(default_site, text, span, is_negated):
    given = pa.array([[{"start_char": text.index(span), "end_char": text.index(span) + len(span)}]])
    assert default_site[0].judge_spans(pa.array([text]), given).to_pylist()[0][0]["is_negated"] == is_negated
