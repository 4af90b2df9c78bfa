import gzip
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from etl.errors import EtlError
from etl.load.umls import load_umls
from etl.readers.bad_rows import BadRows
from etl.readers.rrf import find_tables
from tests.benchmarks.generate_umls import generate


def conso(string, cui="C9000001", language="ENG", status="P|L1|PF|S1|Y", suppress="N"):
    return f"{cui}|{language}|{status}|A1||||TEST|PT|X1|{string}|0|{suppress}||\n"


def terms(database):
    return [term for (term,) in database.rows("SELECT term FROM umls_terms ORDER BY name_rank, rowid")]


def write_parts(folder, *pieces):
    for letter, piece in zip("abc", pieces, strict=False):
        (folder / f"MRCONSO.RRF.a{letter}.gz").write_bytes(gzip.compress(piece))
    return folder / "MRCONSO.RRF.aa.gz"


@pytest.mark.parametrize("ending", ["||\n", "|\n", "\n", "||\r\n"])
def test_quotes_and_accents_are_plain_text(database, load_file, ending):
    strings = ['"Blue toe', "Ángel sign", 'Cut of 2"', "NULL"]
    content = "\ufeff" + "".join(map(conso, strings)).replace("||\n", ending)
    load = load_file(load_umls, database, content, "subset[1].txt")
    assert terms(database) == strings
    assert "MRSTY is not loaded" in load.remarks[-1]


def test_languages_suppressed_rows_and_preferred_names(database, load_file):
    rows = [
        conso("second", status="S|L1|PF|S1|Y"),
        conso("first"),
        conso("tos", language="SPA"),
        conso("x", suppress="O"),
    ]
    load = load_file(load_umls, database, "".join(rows), "MRCONSO.RRF")
    assert terms(database) == ["first", "second"]
    assert "1 in other languages left out, 1 suppressed left out" in load.remarks[0]
    load_file(load_umls, database, "".join(rows), "MRCONSO.RRF", language="spa")
    assert terms(database) == ["tos"]
    with pytest.raises(EtlError, match="--language"):
        load_file(load_umls, database, "".join(rows), "MRCONSO.RRF", language="en'")


def test_only_the_hierarchy_is_kept(database, load_file):
    links = [(1, "PAR", 2), (4, "CHD", 3), (1, "RO", 5), (6, "PAR", 6)]
    rows = (f"C900000{first}|A1|AUI|{kind}|C900000{second}|A2|AUI||R1||T|T|||N||\n" for first, kind, second in links)
    load_file(load_umls, database, "".join(rows), "MRREL.RRF")
    assert database.rows("SELECT cui, parent_cui FROM umls_parents") == [
        ("C9000001", "C9000002"),
        ("C9000003", "C9000004"),
    ]


def test_a_release_folder_is_checked_against_mrfiles(database, tmp_path):
    meta = tmp_path / "release" / "2099AA" / "META"
    generate(meta, 300)
    assert len(load_umls(database, tmp_path / "release").remarks) == 3
    assert load_umls(database, meta).was_already_loaded
    (meta / "MRCONSO.RRF").write_text(conso("only"))
    with pytest.raises(EtlError, match="has 1 rows where MRFILES lists 300"), database.transaction():
        load_umls(database, meta)
    generate(tmp_path / "release" / "2099AB", 10)
    with pytest.raises(EtlError, match="in both"):
        load_umls(database, tmp_path / "release")


def test_a_newer_table_replaces_only_that_table(database, load_file):
    load_file(load_umls, database, "C9000001|T184|A1|Sign|AT1||\n", "MRSTY.RRF")
    for string in "old", "new", "old":
        load_file(load_umls, database, conso(string), "MRCONSO.RRF")
        assert terms(database) == [string]
    assert database.value("SELECT tui FROM umls_types") == "T184"


def test_one_part_stands_for_all_and_a_missing_one_is_refused(database, tmp_path):
    data = (conso("one") + conso("two") + conso("three")).encode()
    first = write_parts(tmp_path, data[:20], data[20:80], data[80:])
    load_umls(database, tmp_path / "MRCONSO.RRF.ab.gz")
    assert terms(database) == ["one", "two", "three"]
    assert load_umls(database, first).was_already_loaded
    for letters, message in ("ac", "later part is missing"), ("ab", "lacks part MRCONSO.RRF.ab"):
        (tmp_path / f"MRCONSO.RRF.{letters}.gz").unlink()
        with pytest.raises(EtlError, match=message), database.transaction():
            load_umls(database, first)


@pytest.mark.parametrize("bad", [b"C9000001|ENG|cut\n", conso("a|b").encode(), conso("é").encode("latin-1")])
def test_bad_rows(database, tmp_path, bad):
    path = tmp_path / "MRCONSO.RRF"
    path.write_bytes(conso("one").encode() + b"\n" + bad + conso("two").encode())
    with pytest.raises(EtlError, match="row 3"), database.transaction():
        load_umls(database, path)
    load_umls(database, path, skip_bad_rows=True)
    assert terms(database) == ["one", "two"]
    assert database.value("SELECT row_number FROM bad_rows") == 3


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    st.lists(st.text("a \"'\\,\t\ré語", min_size=1), min_size=1, max_size=6), st.integers(0, 400), st.integers(1, 300)
)
def test_any_strings_survive_any_cut(tmp_path_factory, strings, cut, block_bytes):
    data = "".join(map(conso, strings)).encode()
    [table] = find_tables(write_parts(tmp_path_factory.mktemp("rrf"), data[:cut], data[cut:]))
    with patch("etl.readers.rrf.BLOCK_BYTES", block_bytes):
        assert [string for rows in table.read(BadRows()) for string in rows["STR"].to_pylist()] == strings
