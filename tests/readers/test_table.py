import gzip
from datetime import datetime

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from etl.errors import EtlError
from etl.readers.bad_rows import BadRows
from etl.readers.table import read_table

COLUMNS = {"note_id": ["id"], "text": ["note", "notes"], "note_date": ["date"]}
CLEAN = [("007", "Cough, fever."), ("8", 'Said "no".\nHome.')]


def read(path, bad_rows=None, **options):
    batches = read_table(path, COLUMNS, ["text"], bad_rows=bad_rows or BadRows(), **options)
    return [row for batch in batches for row in batch.to_pylist()]


def pairs(rows):
    return [(row["note_id"], row["text"]) for row in rows]


@pytest.fixture
def saved(tmp_path):
    def save(content, name="notes [1].csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "above", [[], ["\ufeffsep=@"], ["Notes", ""], ["Notes@", "@"], ["Exported 2 Jan, 2024; ward 5, east"]]
)
def test_a_file_as_people_save_it_reads_as_a_clean_one(saved, delimiter, line_end, above):
    lines = [*above, " Note ID @TEXT", '007@"Cough, fever."', "", "@", '8@"Said ""no"".\nHome."']
    rows = read(saved(line_end.join(lines).replace("@", delimiter)))
    assert pairs(rows) == CLEAN
    assert [row["row_number"] - len(above) for row in rows] == [2, 5]


def test_absent_and_empty_cells_are_null_and_other_cells_stay_text(saved):
    assert read(saved('\ufeff"id",text\n1.0,""\n,NA\n')) == [
        {"note_id": "1.0", "text": None, "note_date": None, "row_number": 2},
        {"note_id": None, "text": "NA", "note_date": None, "row_number": 3},
    ]


def test_our_own_name_wins_and_the_users_choice_wins_over_it(saved):
    path = saved("note,text,other\na,b,c\n")
    assert read(path)[0]["text"] == "b"
    assert read(path, chosen={"text": "Other"})[0]["text"] == "c"
    with pytest.raises(EtlError, match="no column named 'body'.*note, text, other"):
        read(path, chosen={"text": "body"})


def test_a_doubled_column_is_refused(saved):
    with pytest.raises(EtlError, match="more than one column for text"):
        read(saved("text,Text\na,b\n"))


@pytest.mark.parametrize("content", ["1,Secret cough\n2,Fever\n", "Secret\n", "Ann Secret,chest pain\n"])
def test_a_first_row_that_may_be_data_is_not_quoted(saved, content):
    with pytest.raises(EtlError, match="no text column") as error:
        read(saved(content))
    assert "Secret" not in str(error.value)


@pytest.mark.parametrize(
    "bad",
    [
        '2,"Secret never closed',
        '2,"Secret "inner" quote"',
        '2,"Secret "inner" quote\nand, more\nlines"',
        "2,Secret, with a comma",
        "Secret",
    ],
)
@pytest.mark.parametrize("last", ['3,"Last."\n', "3,Last."])
def test_a_bad_row_stops_the_read_or_is_skipped_alone(saved, bad, last):
    if "lines" in bad and '"' not in last:
        last = '3,"Last."'
    path = saved(f'id,text\n1,"First\nnote."\n{bad}\n{last}')
    with pytest.raises(EtlError, match="row 3: .*--skip-bad-rows") as error:
        read(path)
    assert "Secret" not in str(error.value)
    skipped = BadRows(skip=True)
    assert pairs(read(path, skipped)) == [("1", "First\nnote."), ("3", "Last.")]
    assert [row for _, row, _ in skipped.found] == [3]


def test_quotes_inside_an_unquoted_cell_and_trailing_delimiters_are_fine(saved):
    assert pairs(read(saved('id,text\n1,Height 5\'9",\n2,2" cut\n'))) == [
        ("1", "Height 5'9\""),
        ("2", '2" cut'),
    ]


def test_athena_names_may_begin_with_a_quote(saved):
    names = ['"Open', 'needle 5"', '"Whole"', '"Mad" cow']
    path = saved("id\tconcept_name\tvocabulary_id\n" + "".join(f"1\t{name}\tX\n" for name in names))
    assert [row["text"] for row in read(path, chosen={"text": "concept_name"})] == names


def test_other_unquoted_tab_files_may_too(saved):
    assert pairs(read(saved('id\ttext\n1\t"Mad" cow\n2\t"Open\n'))) == [("1", '"Mad" cow'), ("2", '"Open')]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_has_to_be_named(saved, encoding):
    path = saved("id,text\n1,Sjögren’s\n".encode(encoding))
    assert pairs(read(path, encoding=encoding)) == [("1", "Sjögren’s")]
    with pytest.raises(EtlError, match="--encoding"):
        read(path)


def test_a_wrong_byte_far_into_the_file_names_the_option_too(saved):
    with pytest.raises(EtlError, match="--encoding"):
        read(saved(b"id,text\n" + b"1,a long enough note\n" * 100_000 + b"2,Sj\xf6gren\n"))


def test_gzip_is_read_and_a_cut_one_refused(saved):
    packed = gzip.compress(b"id,text\n1,Cough\n")
    assert pairs(read(saved(packed, "notes.csv.gz"))) == [("1", "Cough")]
    with pytest.raises(EtlError, match="cut short"):
        read(saved(packed[:-9], "notes.csv.gz"))


def test_a_row_without_end_is_refused_at_the_limit(saved, monkeypatch):
    monkeypatch.setattr("etl.readers.delimited.MAX_ROW_MB", 1)
    with pytest.raises(EtlError, match="row 2: .*limit"):
        read(saved('id,text\n1,"' + "never closed\n" * 200_000))


def test_json_numbers_keep_their_spelling_and_keys_may_come_late(saved):
    rows = read(saved('\ufeff{"text": "a"}\r\n\r\n{"id": 1.10, "text": "b\u2028c"}', "export"))
    assert pairs(rows) == [(None, "a"), ("1.10", "b\u2028c")]
    assert rows[1]["row_number"] == 3


@pytest.mark.parametrize("bad", ['{"text": "Secret', '"Secret"', '{"text": ["Secret"]}', '{"text": "\\ud800"}'])
def test_a_bad_json_row_is_named(saved, bad):
    with pytest.raises(EtlError, match="row 2") as error:
        read(saved('{"text": "a"}\n' + bad, "notes.jsonl"))
    assert "Secret" not in str(error.value)


def test_a_json_array_is_a_table(saved):
    assert pairs(read(saved('[\n {"id": 1,\n "text": "a"}\n]', "notes.json"))) == [("1", "a")]


def test_parquet_values_become_text(tmp_path):
    table = pa.table({"id": [12345678901.0, float("nan")], "note": ["a", ""], "other": [[1], [2]]})
    pq.write_table(table, tmp_path / "notes[1]")
    assert pairs(read(tmp_path / "notes[1]")) == [("12345678901", "a"), (None, None)]


def test_the_table_is_found_in_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    book.create_sheet("Empty")
    sheet = book.create_sheet("Data")
    for row in (
        [],
        ["Ward 5"],
        ["ID", "Note", "Date"],
        [7, "Cough", datetime(2024, 1, 2, 9)],
        [],
        ["008", "Flu"],
    ):
        sheet.append(row)
    book.save(tmp_path / "notes.xlsx")
    assert read(tmp_path / "notes.xlsx") == [
        {"note_id": "7", "text": "Cough", "note_date": "2024-01-02 09:00:00", "row_number": 4},
        {"note_id": "008", "text": "Flu", "note_date": None, "row_number": 6},
    ]
    book.copy_worksheet(sheet).delete_cols(3)
    book.save(tmp_path / "notes.xlsx")
    with pytest.raises(EtlError, match="more than one sheet"):
        read(tmp_path / "notes.xlsx")


@pytest.mark.parametrize("content", [b"", b"PAR1 cut", b"PK\x03\x04 cut"])
def test_an_unreadable_file_gets_a_message(saved, content):
    with pytest.raises(EtlError):
        read(saved(content))


@pytest.mark.parametrize(
    "content",
    [
        "Notes:,Ward 5,Date:,2024-01-05\n,,,\nid,text,,\n1,Cough,,\n2,Flu,,\n",
        "Notes\ntext\nCough\nFlu\n",
        "id,text\n1,Cough\n\ufeffid,text\n2,Flu\n",
    ],
)
def test_titles_and_repeated_headers_are_no_rows(saved, content):
    assert [row["text"] for row in read(saved(content))] == ["Cough", "Flu"]


def test_a_first_row_with_a_record_number_is_not_shown(saved):
    with pytest.raises(EtlError, match="not shown"):
        read(saved("Smith,John,MRN12345,pneumonia\n"))


def test_utf8_named_as_another_encoding_is_refused(saved):
    with pytest.raises(EtlError, match="--encoding"):
        read(saved("\ufeffid,text\n1,café\n"), encoding="cp1252")
