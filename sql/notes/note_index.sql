-- One row per note that this build covers, NLP documents with no loaded note included.
-- The per-note views join to it, so they show nothing that a later, unfinished build has read.
-- Stored as: table
WITH documents AS (
    SELECT note_id, min(patient_id) AS patient_id, min(encounter_id) AS encounter_id, min(load_id) AS load_id
    FROM loaded_documents
    GROUP BY note_id
)
SELECT
    note_key,
    note_id,
    coalesce(notes.patient_id, documents.patient_id) AS patient_id,
    coalesce(notes.encounter_id, documents.encounter_id) AS encounter_id,
    note_type,
    note_date,
    text_hash,
    notes.load_id
FROM notes
LEFT JOIN documents USING (note_id)
UNION ALL
SELECT -row_number() OVER (ORDER BY documents.note_id), note_id, patient_id, encounter_id, NULL, NULL, NULL, load_id
FROM documents
ANTI JOIN notes USING (note_id)
