import gzip
import json

import pytest

from etl.errors import EtlError
from etl.load.erased import remember_erased
from etl.load.nlp import load_nlp
from etl.load.notes import load_notes
from tests.nlp_samples import WRITERS, medcat, medlee, mmi, plain_table

NOTE = "A cough.\nThere is no fever."
TABLE = "note_id,concept_id,category"


@pytest.fixture
def add_notes(database, load_file):
    def add(*note_ids, **options):
        rows = "\n".join(json.dumps({"note_id": note_id, "text": NOTE}) for note_id in note_ids)
        load_file(load_notes, database, rows, "notes.jsonl", **options)

    return add


@pytest.fixture
def load_folder(database, tmp_path):
    def load(files, **options):
        for name, content in files.items():
            path = tmp_path / "out" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        with database.transaction():
            return load_nlp(database, tmp_path / "out", **options)

    return load


def documents(database):
    return sorted(note_id for (note_id,) in database.rows("SELECT note_id FROM loaded_documents"))


def concepts(database):
    return database.rows("SELECT note_id, concept_id FROM loaded_mentions ORDER BY ALL")


@pytest.mark.parametrize("write", WRITERS, ids=lambda write: write.__name__)
def test_every_format_gives_the_same_rows(database, add_notes, load_folder, write):
    add_notes("a")
    files = {f"a{WRITERS[write]}.gz": gzip.compress(write(NOTE).encode(), mtime=0)}
    load_folder(files)
    assert database.rows(
        "SELECT note_id, start_char, end_char, text, is_negated, is_uncertain IS TRUE FROM loaded_mentions"
    ) == [
        ("a", 2, 7, "cough", False, False),
        ("a", 21, 26, "fever", True, False),
    ]
    assert load_folder(files).was_already_loaded


@pytest.mark.parametrize(
    ("note_ids", "file", "given_id", "expected"),
    [
        (["x.txt", "x"], "x.txt.mmi", "00000000.tx", "x.txt"),
        (["x"], "x.txt.mmi", "00000000.tx", "x"),
        (["x.txt"], "x.mmi", "00000000.tx", "x.txt"),
        (["icu/x.txt", "x.txt"], "icu/x.txt.mmi", "00000000.tx", "icu/x.txt"),
        (["icu/x.txt", "x.txt"], "all.mmi", r"D:\notes\icu\x.txt", "icu/x.txt"),
        (["1"], "all.mmi", "2024/1", "2024/1"),
        (["y"], "icu/x.txt.mmi", "00000000.tx", "icu/x.txt"),
        (["y"], "x.mmi", r"D:\notes\x.txt", "x.txt"),
    ],
)
def test_documents_find_their_notes(database, add_notes, load_folder, note_ids, file, given_id, expected):
    add_notes(*note_ids)
    load = load_folder({file: mmi(NOTE).replace("00000000.tx", given_id)})
    assert documents(database) == [expected]
    assert ("match no loaded note" in str(load.remarks)) == (expected not in note_ids)


def test_notes_of_one_name_in_two_folders_stay_apart(database, add_notes, load_folder):
    add_notes("1.txt")
    batch = "".join(mmi(NOTE).replace("00000000.tx", rf"D:\{ward}\2.txt") for ward in ("icu", "ward"))
    load_folder({"1.txt.xml": medlee(NOTE), "0/1.txt.xml": medlee(NOTE), "all.mmi": batch})
    assert documents(database) == ["0/1.txt", "1.txt", "2.txt", "ward/2.txt"]


def test_two_files_that_cite_one_path_are_one_document(database, load_folder):
    output = mmi(NOTE).replace("00000000.tx", "/notes/x.txt")
    assert load_folder({"x.txt.mmi": output, "copy.mmi": output}).n_rows == 2
    assert documents(database) == ["x.txt"]


def test_loading_again_joins_notes_that_came_later(database, add_notes, load_file):
    output = mmi(NOTE.replace("\n", "\r\n"))
    load_file(load_nlp, database, output, "x.txt.mmi", id_prefix="b-")
    add_notes("x", id_prefix="b-")
    load_file(load_nlp, database, output, "x.txt.mmi", id_prefix="b-")
    assert database.rows("SELECT note_id, start_char FROM loaded_mentions") == [("b-x", 2), ("b-x", 21)]


def test_the_same_output_under_two_names_is_two_documents(database, load_file):
    for name in "a.mmi", "b.mmi":
        load_file(load_nlp, database, "", name)
    assert documents(database) == ["a", "b"]


def test_documents_without_ids_in_one_file_are_numbered(database, load_file):
    load_file(load_nlp, database, f"{medcat(NOTE)}\n{medcat('')}\n", "bulk.jsonl")
    assert documents(database) == ["bulk.jsonl#1", "bulk.jsonl#2"]


def test_newer_output_replaces_that_of_the_same_tool_and_note(database, load_file):
    load_file(load_nlp, database, f"{TABLE},source\na,old,drug,x\nb,old,drug,x\na,other,drug,y\n", "1.csv")
    load = load_file(load_nlp, database, f"{TABLE},source\na,new,drug,x\n", "2.csv")
    assert concepts(database) == [("a", "new"), ("a", "other"), ("b", "old")]
    assert "1 document(s) replace" in str(load.remarks)


def test_a_newer_version_of_an_omop_system_replaces_the_older(database, load_file):
    for number, system in enumerate(["Finder v1.2", "Other", "finder 2.0"], start=1):
        load_file(load_nlp, database, f"note_id,note_nlp_concept_id,nlp_system\n1,{number},{system}\n", "x.csv")
    assert concepts(database) == [("1", "OMOP:2"), ("1", "OMOP:3")]


def test_chunks_loaded_together_share_a_note(database, tmp_path):
    with database.transaction():
        for number, text in enumerate(["cough", "cough fever"]):
            (tmp_path / f"{number}.csv").write_text(plain_table(text))
            load_nlp(database, tmp_path / f"{number}.csv")
    assert concepts(database) == [("a", "C9000001"), ("a", "C9000002")]


def test_rows_without_offsets_repeat_only_if_their_flags_do(database, load_file):
    rows = "a,X,drug,yes\nb,X,,NULL\na,X,drug,no\na,X,drug,TRUE\n"
    assert load_file(load_nlp, database, f"{TABLE},is_negated\n{rows}", "x.csv").n_rows == 3
    assert documents(database) == ["a", "b"]


def test_offsets_that_do_not_fit_are_dropped_and_counted(database, add_notes, load_file):
    add_notes("a")
    rows = "a,X,drug,0,5,fever\na,X,drug,90,95,\na,X,drug,2.0,7.0,\n"
    load = load_file(load_nlp, database, f"{TABLE},start_char,end_char,text\n{rows}", "x.csv")
    assert set(database.rows("SELECT start_char, text FROM loaded_mentions")) == {
        (2, "cough"),
        (None, "fever"),
        (None, None),
    }
    assert "2 mention(s) kept without offsets" in str(load.remarks)


def test_unreadable_omop_offsets_are_counted(database, load_file):
    rows = "".join(
        f'1,{number},"{cell}",cough\n' for number, cell in enumerate(["1,204", "#DIV/0!", "99,104"], start=1)
    )
    load = load_file(load_nlp, database, f"note_id,note_nlp_concept_id,offset,lexical_variant\n{rows}", "x.csv")
    assert database.rows("SELECT start_char FROM loaded_mentions ORDER BY concept_id") == [(None,), (None,), (99,)]
    assert "2 mention(s) kept without offsets" in str(load.remarks)


def test_unknown_values_are_named_and_a_site_table_maps_them(database, load_file, tmp_path):
    output = medlee("cough").replace("high certainty", "doubtful")
    assert "certainty=doubtful (1)" in str(load_file(load_nlp, database, output, "a.xml").remarks)
    site = tmp_path / "site.csv"
    for answer in True, False:
        site.write_text(f"tool,modifier,value,is_uncertain\nMedLEE,certainty,Doubtful,{answer}\n")
        load_file(load_nlp, database, output, "a.xml", modifiers=site)
        assert database.rows("SELECT is_uncertain FROM loaded_mentions") == [(answer,)]


def test_free_text_is_not_shown_as_an_unknown_value(database, load_file):
    modifiers = "snippet=secret; secret words; subject=the secret one; My Secret: x"
    load = load_file(load_nlp, database, f"note_id,note_nlp_concept_id,term_modifiers\n1,2,{modifiers}\n", "x.csv")
    assert "snippet=(not shown)" in str(load.remarks)
    assert "secret" not in str(load.remarks).lower()


def test_foreign_files_are_counted_and_broken_ones_are_bad(database, load_folder):
    files = {"a.txt.xml": medlee(NOTE), "a.txt": b"caf\xe9", "notes.csv": "note_id,text\n1,x\n", "run.log": "done"}
    assert "3 other file(s) skipped" in str(load_folder(files).remarks)
    with pytest.raises(EtlError, match="b.txt.xml, row 1"):
        load_folder({"b.txt.xml": medlee(NOTE)[:60]})
    assert len(load_folder({"c.xml": b"<medlee>\xe9"}, skip_bad_rows=True).bad_rows.found) == 2
    assert documents(database) == ["a.txt"]


def test_removed_patients_stay_out(database, load_folder):
    remember_erased(database, "note", ["x"])
    remember_erased(database, "patient", ["p1"])
    table = f"{TABLE},patient_id\na,X,drug,p1\nb,X,drug,p2\n"
    load = load_folder({"x.txt.xml": medlee(NOTE), "table.csv": table})
    assert (documents(database), concepts(database)) == (["b"], [("b", "X")])
    assert "2 document(s) of removed patients" in str(load.remarks)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (NOTE, "not NLP output"),
        ("note_id,concept_id\na,X\n", "no category column"),
        (f"{TABLE}\n,X,drug\n", "row 2: it has no note_id"),
        (f"{TABLE},start_char\na,X,drug,first\n", "row 2: its start_char"),
    ],
)
def test_refusals(database, load_file, content, message):
    with pytest.raises(EtlError, match=message):
        load_file(load_nlp, database, content, "x.csv")
