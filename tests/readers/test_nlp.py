import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from etl.errors import EtlError
from etl.load.nlp_offsets import place_mentions
from etl.readers.bad_rows import BadRows
from etl.readers.nlp.formats import recognise
from etl.readers.nlp.modifiers import FLAG_NAMES, Modifiers
from etl.readers.nlp.rows import OutputFile
from tests.nlp_samples import WRITERS, found_in, medlee, xmi_of

seeded = settings(derandomize=True, max_examples=25, deadline=None, database=None)
every_format = pytest.mark.parametrize("write", WRITERS, ids=lambda write: write.__name__)
notes = st.lists(st.sampled_from(["cough", "no fever", "chest pain", "é", "😀", "\n", "\r\n", "<&>", '"', "x"])).map(
    lambda words: " ".join([*words, "cough"])
)


def read(folder, content, name="a"):
    path = folder / name
    path.write_bytes(content.encode())
    format = recognise(path, "utf-8")
    return list(format.read(OutputFile(path, "utf-8", BadRows(), Modifiers()))) if format else []


def mentions(folder, content):
    return [mention for document in read(folder, content) for mention in document.mentions]


def said(mention):
    """The flags that are true, and with a minus those that are false."""
    answers = zip(FLAG_NAMES, mention.flags, strict=False)
    return " ".join(("" if answer else "-") + flag[3:] for flag, answer in answers if answer is not None)


@every_format
@seeded
@given(notes, st.sampled_from([("", ""), ("\r\n", "\n"), ("\n", "\r\n")]))
def test_offsets_land_on_the_note_whatever_its_line_ends(tmp_path_factory, write, note, change):
    if change == ("\n", "\r\n"):
        note = note.replace("\r\n", "\n")
    [document] = read(tmp_path_factory.mktemp("nlp"), write(note.replace(*change)))
    placed = zip(place_mentions(document, note), document.mentions, strict=True)
    assert {(span, mention.flags.is_negated) for span, mention in placed} == {
        ((one.start, one.end), one.is_negated) for one in found_in(note)
    }


@every_format
@seeded
@given(
    st.integers(0, 2000), st.integers(0, 12), st.sampled_from(["", '"', "null", "[]", "{}", "|", "-", "9" * 30, "\n"])
)
def test_damage_gives_rows_or_a_message_without_note_text(tmp_path_factory, write, at, length, replacement):
    content = write("secret cough, no fever")
    at %= len(content)
    try:
        for document in read(tmp_path_factory.mktemp("nlp"), content[:at] + replacement + content[at + length :]):
            place_mentions(document, "secret cough")
    except EtlError as error:
        assert not any(word in str(error) for word in ("secret", "cough", "fever"))


@pytest.mark.parametrize(
    ("modifiers", "expected"),
    [
        ("", ""),
        ('<certainty v="rule out"/>', "-negated uncertain"),
        ('<certainty v="high certainty"/><status v="no family history"/>', "negated -uncertain family"),
        ('<status v="new"/><status v="previous"/><family v="aunt"/>', "historical family"),
        ('<problemdescr v="y"><certainty v="no"/></problemdescr>', ""),
    ],
)
def test_medlee_modifiers(tmp_path, modifiers, expected):
    finding = f'<problem v="x" code="HP:9000001_X">{modifiers}</problem>'
    [mention] = mentions(tmp_path, f"<medlee><section><structured>{finding}</structured></section></medlee>")
    assert said(mention) == expected


def test_medlee_codes_kinds_and_sections(tmp_path):
    [document] = read(
        tmp_path,
        """<medlee><section c="report past medical history item"><structured>
        <problem v="a" code="HP:9000001_A_b!HP:9000002_" idref="p1"><code v="HP:9000003_C" idref="p2 p1"/>
        <problemdescr v="d" umls="UMLS:C9000004_d^UMLS:C9000005_e"/></problem><problem v="uncoded"/></structured>
        <tt><phr id="p1">pain</phr> in <undef>the</undef> <phr id="p2">toe</phr>. </tt></section>
        <section c="report unknown section item"><structured><med v="f" code="UMLS:C9000006_f" idref="p3"/>
        </structured><tt><phr id="p3">pill</phr></tt></section></medlee>""",
    )
    assert [(one.concept_id, one.name, one.text, one.category, one.section) for one in document.mentions] == [
        ("HP:9000001", "A_b", "pain", None, "past_history"),
        ("HP:9000002", None, "pain", None, "past_history"),
        ("HP:9000003", "C", "pain in the toe", None, "past_history"),
        ("C9000004", "d", None, None, "past_history"),
        ("C9000005", "e", None, None, "past_history"),
        ("C9000006", "f", "pill", "drug", None),
    ]
    assert document.n_uncoded == 1


def test_medlee_is_realigned_where_it_changed_the_text(tmp_path):
    [document] = read(tmp_path, medlee("Sj gren s: cough and cough"))
    assert place_mentions(document, "  Sjögren’s:\n\ncough  and cough") == [(14, 19), (25, 30)]


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ('polarity="1" uncertainty="1" conditional="false"', "-negated uncertain -hypothetical"),
        (
            'polarity="-1" subject="family_member" historyOf="1" generic="true"',
            "negated hypothetical historical family",
        ),
        ('polarity="0" uncertainty="0" subject="patient" historyOf="0"', ""),
    ],
)
def test_ctakes(tmp_path, attributes, expected):
    [document] = read(
        tmp_path,
        xmi_of(
            "😀 toe",
            '<t:DocumentID documentID="n1"/><t:Segment begin="0" end="6" id="1" preferredText="Physical Exam"/>',
            f'<t:AnatomicalSiteMention sofa="1" begin="3" end="6" ontologyConceptArr="2 3" {attributes}/>',
            '<t:UmlsConcept xmi:id="2" cui="C9000001" tui="T023"/><cas:Sofa xmi:id="9" sofaString="other view"/>',
            '<t:UmlsConcept xmi:id="3" cui="C9000001" tui="T029" preferredText="Toe"/>',
        ),
    )
    [one] = document.mentions
    assert (document.given_id, one.start, one.text, one.name, one.category) == ("n1", 2, "toe", "Toe", "other")
    assert (one.semantic_types, one.section, said(one)) == (("T023", "T029"), "examination", expected)


@pytest.mark.parametrize(
    ("rest", "expected"),
    [
        ('["A"-tx-1-"a"-noun-0]|TX|4/5|', [(4, 9, False)]),
        ('"A"-text-0-"a"-NN-0|4/5|', [(4, 9, False)]),  # old MetaMapLite has no location
        ('"A, b-c"-text-0-"a, "b""--1,"A"-text-3-"a"-,-0|text|9/1;2/1|x.x||', [(9, 10, True), (2, 3, False)]),
        ('["A"-ab-1-"a b"-noun-1]|AB|[1/2,5/2],[11/2,15/2]|', [(1, 7, True), (11, 17, True)]),
        ('["A"-ab-1-"a"-noun-1,"A"-ab-2-"a"-noun-0]|AB|1/1;3/1;5/1|', [(1, 2, None), (3, 4, None), (5, 6, None)]),
    ],
)
def test_mmi_positions(tmp_path, rest, expected):
    found = mentions(tmp_path, f"n1|AA|X|ex|1|1|1|2|0:1\nn1|MMI|1.5|A|C9000001|[sosy,fndg]|{rest}\n")
    assert [(one.start, one.end, one.flags.is_negated) for one in found] == expected
    assert found[0].semantic_types == ("T184", "T033")


ENTITY = {"cui": "123456", "start": 0, "end": 1, "type_ids": ["9090"], "source_value": "\ud83d"}


@pytest.mark.parametrize(
    ("values", "ids"),
    [
        ([{"result": {"text": "x", "annotations": {"entities": {"0": ENTITY}}}}], [None]),
        ([{"result": [{"annotations": [{"0": ENTITY}], "footer": {"id": 7}}, {"annotations": [ENTITY]}]}], ["7", None]),
        ([{"a": {"entities": {"0": ENTITY}}, "b": {"entities": {"0": ENTITY}}}], ["a", "b"]),
        ([{"note_id": "a", "entities": [ENTITY]}, {"note_id": "b", "entities": [ENTITY]}], ["a", "b"]),
    ],
)
def test_medcat_wrappings(tmp_path, values, ids):
    documents = read(tmp_path, "\n".join(map(json.dumps, values)))
    assert [document.given_id for document in documents] == ids
    for [one] in (document.mentions for document in documents):
        assert (one.concept_id, one.semantic_types, one.text, said(one)) == ("123456", (), "\ufffd", "")


@pytest.mark.parametrize(
    ("exists", "temporal", "modifiers", "expected"),
    [
        ("", "", "", ""),
        ("Y", "past", "", "-negated -hypothetical historical -family"),
        ("F", "", "", "negated"),
        ("0", "", "negated=no,subject=family, certainty=undef,general=false", "-negated family"),
        ("N", "", "negated=no", "-negated uncertain"),
        ("", "present", "NEGATION SYMPTOM", "negated -historical"),
    ],
)
def test_note_nlp_flags(tmp_path, exists, temporal, modifiers, expected):
    header = "note_id,note_nlp_concept_id,offset,lexical_variant,term_exists,term_temporal,term_modifiers"
    [one] = mentions(tmp_path, f'{header}\n1,42,3-8,cough,{exists},{temporal},"{modifiers}"\n1,0,,x,,,\n')
    assert (one.concept_id, one.start, one.end, one.name, said(one)) == ("OMOP:42", 3, 8, None, expected)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('<!DOCTYPE m [<!ENTITY a "b">]><medlee>&a;</medlee>', "DOCTYPE"),
        ("<medlee>" + "<a>" * 200, "deeper than the limit"),
        ("<medlee>\n<section>", "row 2: the XML is malformed"),
        ('{"entities": ' + "[" * 100_000, "nests too deeply"),
        ('{"entities": {}}' + " " * (2 << 20), "larger than the limit"),
        ('{"entities": {"0": {"cui": "C9000001"}}}', "missing or malformed"),
    ],
    ids=range(6),
)
def test_refusals(tmp_path, monkeypatch, content, message):
    monkeypatch.setattr("etl.readers.nlp.parsing.MAX_DOCUMENT_MB", 1)
    with pytest.raises(EtlError, match=message):
        read(tmp_path, content)
