"""Notes from a table, FHIR or text files, as batches with the same columns of text."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from etl.errors import EtlError
from etl.readers.bad_rows import BadRows
from etl.readers.fhir import read_documents
from etl.readers.header import Wanted, folded
from etl.readers.json_lines import batches_of
from etl.readers.streams import open_utf8
from etl.readers.table import TABLE_FORMATS, check_format, header_names, read_table, table_format

MAX_NOTE_MB = 10
TOO_LONG = f"the note is longer than the limit of {MAX_NOTE_MB} MB"

# The usual headers, best first. They cover OMOP's NOTE and MIMIC-III and IV.
COLUMNS = {
    "note_id": [
        "document_id",
        "doc_id",
        "report_id",
        "note_csn_id",
        "note_key",
        "note_number",
        "note_no",
        "id",
        "row_id",
    ],
    "patient_id": [
        "person_id",
        "subject_id",
        "pat_id",
        "pt_id",
        "mrn",
        "pat_mrn_id",
        "patient_mrn",
        "medical_record_number",
        "patient_number",
        "patient_no",
        "nhs_number",
        "hospital_number",
        "patient",
    ],
    "encounter_id": [
        "visit_occurrence_id",
        "hadm_id",
        "visit_id",
        "admission_id",
        "enc_id",
        "pat_enc_csn_id",
        "csn",
        "encounter_number",
        "visit_number",
        "encounter",
    ],
    "note_type": [
        "document_type",
        "doc_type",
        "report_type",
        "category",
        "note_title",
        "type",
        "note_source_value",
    ],
    "note_date": [
        "chartdate",
        "note_datetime",
        "charttime",
        "document_date",
        "report_date",
        "service_date",
        "date_of_service",
        "note_time",
        "date",
        "datetime",
        "encounter_date",
        "visit_date",
    ],
    "text": [
        "note_text",
        "note",
        "transcription",
        "report_text",
        "document_text",
        "clinical_note",
        "note_body",
        "note_content",
        "full_text",
        "free_text",
        "notes",
        "report",
        "document",
        "narrative",
        "body",
        "content",
    ],
    "is_error": [],
    "is_other_resource": [],
}
_SCHEMA = Wanted(COLUMNS).schema
_TABLE_LAYOUTS = ("table", "omop", "mimic")


@dataclass(frozen=True)
class NoteSource:
    path: Path
    format: str
    encoding: str
    chosen: Mapping[str, str]

    def batches(self, bad_rows: BadRows) -> Iterator[pa.RecordBatch]:
        if self.format == "txt":
            return batches_of(self.path, self._text_files(bad_rows), _SCHEMA, bad_rows)
        if self.format == "fhir":
            return batches_of(self.path, read_documents(self.path, self.encoding, bad_rows), _SCHEMA, bad_rows)
        # A header such as `id` that the user gave another meaning is not the note's id as well.
        taken = set(map(folded, self.chosen.values()))
        columns = {**COLUMNS, "note_id": [name for name in COLUMNS["note_id"] if folded(name) not in taken]}
        self._check_text_column()
        return read_table(
            self.path,
            columns,
            ["text"],
            bad_rows=bad_rows,
            encoding=self.encoding,
            format=self.format,
            chosen=self.chosen,
        )

    def plain_size(self) -> int:
        """About how many bytes of text there are; 0 where the file's size does not tell."""
        is_plain = self.format in ("csv", "tsv", "jsonl") and self.path.suffix.lower() != ".gz"
        return self.path.stat().st_size if is_plain else 0

    def _check_text_column(self) -> None:
        if self.chosen.get("text"):
            return
        header = header_names(self.path, COLUMNS, encoding=self.encoding, format=self.format, chosen=self.chosen)
        if "text" in map(folded, header) or not any(header):
            return  # an empty file is the table reader's to refuse
        usual = set(map(folded, COLUMNS["text"])) - set(map(folded, self.chosen.values()))
        candidates = [name for name in header if folded(name) in usual]
        if not candidates:
            raise EtlError(
                f"{self.path} has no column with a usual name for the note's text (text, note, note_text). "
                f"{Wanted(COLUMNS).describe(header)} Name the column with --text-column."
            )
        if len(set(map(folded, candidates))) > 1:
            raise EtlError(
                f"{self.path} has several columns that may be the note's text: {', '.join(candidates)}. "
                "Choose one with --text-column."
            )

    def _text_files(self, bad_rows: BadRows) -> Iterator[tuple[int, dict[str, str]]]:
        is_folder = self.path.is_dir()
        files = [file for file in visible_files(self.path) if is_text_file(file)] if is_folder else [self.path]
        if not files:
            raise EtlError(f"{self.path} holds no .txt files. To load tables in it, name those files.")
        for number, file in enumerate(files, start=1):
            with open_utf8(file, self.encoding) as stream:
                data = b""
                while len(data) <= MAX_NOTE_MB << 20 and (block := stream.read(1 << 16)):
                    data += block
                if len(data) > MAX_NOTE_MB << 20:
                    bad_rows.report(file, None, TOO_LONG)
                    continue
                text = data.decode("utf-8-sig")
            name = file.relative_to(self.path).as_posix() if is_folder else file.name
            yield number, {"note_id": name.removesuffix(".gz"), "text": text}


def recognise_notes(path: Path, format: str | None, encoding: str, chosen: Mapping[str, str]) -> NoteSource:
    check_format(format, (*TABLE_FORMATS, *_TABLE_LAYOUTS, "fhir", "txt"))
    if format in _TABLE_LAYOUTS:
        format = table_format(path, encoding)
    format = format or _recognised_format(path, encoding, chosen)
    if chosen and format in ("txt", "fhir"):
        raise EtlError(f"{path} is read as {format}, which has no columns to choose. Leave those options out.")
    return NoteSource(path, format, encoding, chosen)


def _recognised_format(path: Path, encoding: str, chosen: Mapping[str, str]) -> str:
    if path.is_dir():
        return "txt"
    format = table_format(path, encoding)
    if format == "jsonl" and not chosen and "resourceType" in header_names(path, encoding=encoding):
        return "fhir"
    if format == "csv" and is_text_file(path) and not chosen:
        # Spreadsheets and databases also name their tab-separated exports .txt.
        known = Wanted(COLUMNS).matches(header_names(path, COLUMNS, encoding=encoding))
        return "csv" if "text" in known and len(known) > 1 else "txt"
    return format


def visible_files(folder: Path) -> list[Path]:
    files = (file for file in folder.rglob("*") if file.is_file())
    return sorted(file for file in files if not any(part[0] == "." for part in file.relative_to(folder).parts))


def is_text_file(path: Path) -> bool:
    return path.name.lower().endswith((".txt", ".txt.gz"))
