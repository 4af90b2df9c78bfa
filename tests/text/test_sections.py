import pytest


@pytest.mark.parametrize(
    ("text", "sections"),
    [
        ("Medications:\nImpression:\nProbable sinusitis.", ["medications", "assessment"]),
        ("CC: cough. HPI: two days. PMH: none.", ["chief_complaint", "present_illness", "past_history"]),
        ("# Plan\nRest.\n\n**Family history**\nNone.", ["plan", "family_history"]),
        ("1) Chief complaint\nCough.\n2) Examination\nWell.", ["chief_complaint", "examination"]),
        ("HOSPITAL COURSE: , Uneventful.,DIET: , Regular.", ["hospital_course", "plan"]),
        ("History of present illness (HPI): cough", ["present_illness"]),
        ("PAST HISTORY:\nGout.\n\nHOBBIES AND PASTIMES:\nChess.", ["past_history", "other"]),
        ("FAMILY HISTORY:\nMother: gout.\nFather: well.", ["family_history"]),
        ("The plan is rest, and her history is long.", []),
        ("Rest.\nPLAN:", ["plan"]),
    ],
)
def test_headers(read_notes, text, sections):
    assert read_notes([text]).sections["section"].to_pylist() == sections


def test_a_section_runs_from_its_header_to_its_last_word(read_notes):
    text = "Seen today.\r\nPMH: café-au-lait spots\r\n\r\nPLAN: rest.  "
    found = read_notes([text]).sections.to_pylist()
    assert [text[row["start_char"] : row["end_char"]] for row in found] == ["PMH: café-au-lait spots", "PLAN: rest."]
