import pytest

from tests.text.marks import found_marks, marked_lines, parse


@pytest.fixture(scope="module")
def mentions_by_line(default_site, read_notes):
    _, concepts = default_site
    lines = marked_lines()
    found = {line: [] for line in lines}
    for mention in read_notes([parse(line)[0] for line in lines]).mentions.to_pylist():
        concept = concepts.get(mention["concept_key"])
        if concept and concept["category"] != "drug":
            found[lines[mention["note_key"]]].append(mention | concept)
    return found


@pytest.mark.parametrize("line", marked_lines())
def test_marked_sentence(line, mentions_by_line):
    _, marks = parse(line)
    assert found_marks(mentions_by_line[line], marks) == marks
