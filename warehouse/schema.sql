-- The loaded tables and the build's own records. Derived tables are defined in sql/.
-- A change here needs a new FORMAT_VERSION and a migration in etl/database.py.

CREATE SCHEMA internal;

CREATE TABLE internal.format (version INTEGER NOT NULL);

-- Changes whenever a loaded table does; the build compares it to see what is stale.
CREATE TABLE internal.revisions (table_name VARCHAR NOT NULL, revision VARCHAR NOT NULL);

-- Neither number is ever used twice, so a corrected note is a new note to the build.
CREATE TABLE internal.counters (next_load_id INTEGER NOT NULL, next_note_key BIGINT NOT NULL);
INSERT INTO internal.counters VALUES (1, 0);

CREATE TABLE loads (
    load_id INTEGER NOT NULL,
    kind VARCHAR NOT NULL,
    path VARCHAR NOT NULL,
    file_hash VARCHAR NOT NULL,
    options VARCHAR NOT NULL,
    n_rows BIGINT NOT NULL,
    n_bad_rows BIGINT NOT NULL,
    loaded_at TIMESTAMP NOT NULL
);
COMMENT ON TABLE loads IS 'One row per loaded file or folder.';
COMMENT ON COLUMN loads.load_id IS 'Number of the load.';
COMMENT ON COLUMN loads.kind IS 'notes, umls, ontology, terms, adam, abbreviations or nlp.';
COMMENT ON COLUMN loads.path IS 'The file or folder.';
COMMENT ON COLUMN loads.file_hash IS 'Hash of its content.';
COMMENT ON COLUMN loads.options IS 'The options it was read with, as JSON.';
COMMENT ON COLUMN loads.n_rows IS 'Rows that it added.';
COMMENT ON COLUMN loads.n_bad_rows IS 'Rows skipped and listed in bad_rows.';
COMMENT ON COLUMN loads.loaded_at IS 'When it was loaded, in UTC.';

CREATE TABLE bad_rows (
    load_id INTEGER NOT NULL,
    path VARCHAR NOT NULL,
    row_number BIGINT,
    problem VARCHAR NOT NULL
);
COMMENT ON TABLE bad_rows IS 'One row per input row that --skip-bad-rows left out.';
COMMENT ON COLUMN bad_rows.load_id IS 'The load that met it.';
COMMENT ON COLUMN bad_rows.path IS 'The file.';
COMMENT ON COLUMN bad_rows.row_number IS 'Its row in the file, from 1; empty when the whole file is bad.';
COMMENT ON COLUMN bad_rows.problem IS 'What is wrong with it. Never quotes the row.';

CREATE TABLE notes (
    note_id VARCHAR NOT NULL,
    patient_id VARCHAR,
    encounter_id VARCHAR,
    note_type VARCHAR,
    note_date DATE,
    text VARCHAR USING COMPRESSION zstd,
    text_hash VARCHAR NOT NULL,
    note_key BIGINT NOT NULL,
    load_id INTEGER NOT NULL
);
COMMENT ON TABLE notes IS 'One row per note. Patient data.';
COMMENT ON COLUMN notes.note_id IS 'The id in the source, or one made for a note without.';
COMMENT ON COLUMN notes.patient_id IS 'The patient, where the source names one.';
COMMENT ON COLUMN notes.encounter_id IS 'The visit or admission, where the source names one.';
COMMENT ON COLUMN notes.note_type IS 'The kind of note, as the source words it.';
COMMENT ON COLUMN notes.note_date IS 'The date of the note.';
COMMENT ON COLUMN notes.text IS 'The text exactly as given. Offsets count its Unicode characters.';
COMMENT ON COLUMN notes.text_hash IS 'Hash of the text, by which copies are known.';
COMMENT ON COLUMN notes.note_key IS 'Internal number of this version of the note.';
COMMENT ON COLUMN notes.load_id IS 'The load that brought it.';

-- Notes that a load brought but `notes` does not show: replaced since, or there already. Removing the load
-- that owns the shown one brings these back. The text is NULL where another row of that id and hash has it.
CREATE TABLE internal.note_versions AS FROM notes;

-- Hashes of removed patients and their notes, which later loads leave out, and their salt.
CREATE TABLE internal.erased (kind VARCHAR NOT NULL, id_hash VARCHAR NOT NULL);

-- English, unsuppressed MRCONSO strings. The lowest name_rank of a CUI is its preferred name.
CREATE TABLE internal.umls_terms (
    load_id INTEGER NOT NULL,
    cui VARCHAR NOT NULL,
    term VARCHAR NOT NULL,
    name_rank TINYINT NOT NULL
);
CREATE TABLE internal.umls_types (load_id INTEGER NOT NULL, cui VARCHAR NOT NULL, tui VARCHAR NOT NULL);
CREATE TABLE internal.umls_parents (load_id INTEGER NOT NULL, cui VARCHAR NOT NULL, parent_cui VARCHAR NOT NULL);

-- Concepts of ontologies, OMOP's CONCEPT and the site's terms.
CREATE TABLE internal.loaded_concepts (
    load_id INTEGER NOT NULL,
    source VARCHAR NOT NULL,  -- 'site', 'omop', or the ontology's name
    concept_id VARCHAR NOT NULL,
    name VARCHAR NOT NULL,
    category VARCHAR,  -- disease, symptom or drug; 'other' when known to be none; NULL when nothing tells
    cui VARCHAR,
    terms VARCHAR[] NOT NULL,  -- what to look for in notes; empty for a concept that only names a code
    parent_ids VARCHAR[] NOT NULL
);

CREATE TABLE internal.loaded_senses (
    load_id INTEGER NOT NULL,
    source VARCHAR NOT NULL,  -- 'adam', 'lrabr', 'site' for a reviewer's answers, or the file's name
    abbreviation VARCHAR NOT NULL,
    sense VARCHAR NOT NULL,  -- '-' says that the form is no abbreviation
    cui VARCHAR,
    frequency DOUBLE  -- a count or a share, comparable within one abbreviation of one load
);

-- One row per document of NLP output, with or without mentions.
CREATE TABLE internal.loaded_documents (
    load_id INTEGER NOT NULL,
    source VARCHAR NOT NULL,  -- the tool
    note_id VARCHAR NOT NULL,
    patient_id VARCHAR,
    encounter_id VARCHAR
);

-- A flag is NULL where the tool does not say.
CREATE TABLE internal.loaded_mentions (
    load_id INTEGER NOT NULL,
    source VARCHAR NOT NULL,
    note_id VARCHAR NOT NULL,
    start_char INTEGER,
    end_char INTEGER,
    text VARCHAR,
    concept_id VARCHAR NOT NULL,
    name VARCHAR,
    category VARCHAR,  -- as in loaded_concepts, from the tool's own kind of mention
    semantic_types VARCHAR[] NOT NULL,  -- TUIs, where the tool gives them
    section VARCHAR,
    is_negated BOOLEAN,
    is_uncertain BOOLEAN,
    is_hypothetical BOOLEAN,
    is_historical BOOLEAN,
    is_family BOOLEAN,
    cue VARCHAR
);

-- One row per derived table: published, or staged by a build that has not finished.
CREATE TABLE internal.built (
    table_name VARCHAR NOT NULL,
    fingerprint VARCHAR NOT NULL,
    is_staged BOOLEAN NOT NULL
);

-- The last finished build.
CREATE TABLE internal.last_build (
    built_at TIMESTAMP NOT NULL,
    fingerprint VARCHAR,  -- of everything a build depends on; NULL when only some tables were built
    settings VARCHAR NOT NULL,  -- JSON, as is versions
    versions VARCHAR NOT NULL
);
