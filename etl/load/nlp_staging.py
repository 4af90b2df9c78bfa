"""Gathers a load's NLP documents in temporary tables, matched to their notes, and then stores them."""

from collections import Counter
from typing import Any

import pyarrow as pa

from etl.database import Database
from etl.load.erased import Erased
from etl.load.nlp_note_ids import Names, NoteMatcher
from etl.load.nlp_offsets import place_mentions
from etl.readers.nlp.modifiers import FLAG_NAMES
from etl.readers.nlp.rows import Document

# A batch holds its notes' text, and costs one search of the notes.
_BATCH_NOTES = 5_000
_BATCH_MENTIONS = 200_000

_DOCUMENTS = pa.schema(
    dict.fromkeys(("source", "note_id", "own_id", "patient_id", "encounter_id"), pa.string())
    | dict.fromkeys(("has_note", "is_from_table"), pa.bool_())
)
_MENTIONS = pa.schema(
    dict.fromkeys(("source", "note_id"), pa.string())
    | dict.fromkeys(("given_start", "given_end", "start_char", "end_char"), pa.int64())
    | dict.fromkeys(("text", "concept_id", "name", "category", "semantic_types", "section"), pa.string())
    | dict.fromkeys(FLAG_NAMES, pa.bool_())
    | {"cue": pa.string()}
)
_FLAGS = ", ".join(FLAG_NAMES)


class Staging:
    """`counts` has what the user is told of: erased, uncoded, misfit, repeated, replaced and unmatched."""

    def __init__(self, database: Database, id_prefix: str) -> None:
        self.counts: Counter[str] = Counter()
        self._database = database
        self._note_keys: dict[str, int] = dict(database.rows("SELECT note_id, note_key FROM notes"))
        self._matcher = NoteMatcher(self._note_keys, id_prefix)
        self._id_prefix = id_prefix
        self._erased = Erased(database)
        self._erased_ids: set[str] = set()
        self._waiting: list[tuple[str, Document]] = []
        self._document_rows: list[tuple[Any, ...]] = []
        self._keys_wanted: set[int] = set()
        self._n_waiting_mentions = 0
        for table, schema in ("new_documents", _DOCUMENTS), ("new_mentions", _MENTIONS):
            with database.view_of("no_rows", schema.empty_table()):
                database.execute(f"CREATE OR REPLACE TEMP TABLE {table} AS FROM no_rows")

    def add(self, document: Document, names: Names, is_from_table: bool) -> bool:
        """False for a document that is kept but has no note."""
        note_id, tried = self._matcher.match(document.source, names)
        if any(self._erased.has(candidate, document.patient_id) for candidate in (note_id, *tried)):
            self._erased_ids.add(note_id)
            return True
        has_note = note_id in self._note_keys
        whose = document.patient_id, document.encounter_id
        self._document_rows.append(
            (document.source, note_id, self._id_prefix + names.own, *whose, has_note, is_from_table)
        )
        self._waiting.append((note_id, document))
        if has_note and any(mention.start is not None for mention in document.mentions):
            self._keys_wanted.add(self._note_keys[note_id])
        self.counts["uncoded"] += document.n_uncoded
        self._n_waiting_mentions += 1 + len(document.mentions)
        if len(self._keys_wanted) >= _BATCH_NOTES or self._n_waiting_mentions >= _BATCH_MENTIONS:
            self._flush()
        return has_note

    def store(self, load_id: int) -> int:
        """Replaces the same tools' earlier output for these notes, and gives the number of mentions added."""
        self._flush()
        self._delete_earlier_output()
        database = self._database
        self.counts["documents"] = database.value(
            f"""
            INSERT INTO loaded_documents
            SELECT {load_id}, source, note_id, min(patient_id), min(encounter_id) FROM new_documents
            GROUP BY source, note_id ORDER BY note_id, source
            """
        )
        n_added = database.value(
            f"""
            INSERT INTO loaded_mentions
            SELECT {load_id}, source, note_id, min(start_char), max(end_char), min(text), concept_id, min(name),
                coalesce(min(nullif(category, 'other')), min(category)),
                coalesce(string_split(max(semantic_types), ' '), []), min(section),
                {", ".join(f"bool_or({flag})" for flag in FLAG_NAMES)}, min(cue)
            FROM new_mentions AS new
            -- Another chunk of the table may have brought the row already.
            WHERE NOT EXISTS (
                FROM loaded_mentions AS old
                WHERE old.source = new.source AND old.note_id = new.note_id AND old.concept_id = new.concept_id
                    AND old.start_char = new.start_char AND old.end_char = new.end_char
            )
            -- Without offsets, only the rest tells a repeat from another mention.
            GROUP BY source, note_id, concept_id, coalesce(start_char, given_start), coalesce(end_char, given_end),
                if(given_start >= 0, 0, hash(text, section, {_FLAGS}))
            ORDER BY note_id, min(start_char), concept_id
            """
        )
        self.counts["repeated"] = database.value("SELECT count(*) FROM new_mentions") - n_added
        self.counts["erased"] = len(self._erased_ids)
        self.counts["unmatched"] = database.value(
            "SELECT count(DISTINCT (source, note_id)) FROM new_documents WHERE NOT has_note"
        )
        database.execute("DROP TABLE new_documents; DROP TABLE new_mentions")
        return int(n_added)

    def _flush(self) -> None:
        notes = self._wanted_notes()
        rows = []
        for note_id, document in self._waiting:
            note = notes.get(note_id)
            for mention, span in zip(document.mentions, place_mentions(document, note), strict=True):
                start, end = span or (None, None)
                self.counts["misfit"] += span is None and mention.start is not None
                rows.append(
                    (document.source, note_id, mention.start, mention.end, start, end)
                    + (note[start:end] if note and span else mention.text, mention.concept_id, mention.name)
                    + (mention.category, " ".join(mention.semantic_types) or None, mention.section, *mention.flags)
                )
        for table, schema, gathered in (
            ("new_documents", _DOCUMENTS, self._document_rows),
            ("new_mentions", _MENTIONS, rows),
        ):
            if gathered:
                self._database.insert(table, pa.table(list(zip(*gathered, strict=True)), schema=schema))
        self._waiting, self._document_rows, self._keys_wanted, self._n_waiting_mentions = [], [], set(), 0

    def _wanted_notes(self) -> dict[str, str]:
        if not self._keys_wanted:
            return {}
        with self._database.view_of("wanted_keys", pa.table({"note_key": sorted(self._keys_wanted)})):
            return dict(self._database.rows("SELECT note_id, text FROM notes SEMI JOIN wanted_keys USING (note_key)"))

    def _delete_earlier_output(self) -> None:
        # Tables of one command are chunks, across which a note's rows may run. Only this session sees their loads.
        with self._database.session() as other:
            last_committed = other.value("SELECT coalesce(max(load_id), 0) FROM loads")
        self.counts["replaced"] = self._database.value(
            """
            CREATE TEMP TABLE outdated AS
            WITH ids AS (
                SELECT source, note_id, is_from_table FROM new_documents
                UNION  -- as it was loaded before its note was
                SELECT source, own_id, is_from_table FROM new_documents WHERE own_id NOT IN (SELECT note_id FROM notes)
            )
            SELECT DISTINCT load_id, source, note_id
            FROM loaded_documents JOIN ids USING (source, note_id)
            WHERE load_id <= ? OR NOT is_from_table
            """,
            [last_committed],
        )
        for table in "loaded_documents", "loaded_mentions":
            self._database.execute(f"DELETE FROM {table} WHERE (load_id, source, note_id) IN (FROM outdated)")
        self._database.execute("DROP TABLE outdated")
