-- One row per abbreviation: the notes that hold it.
-- Stored as: table
WITH accepted AS (
    SELECT DISTINCT text, is_detected, form_number FROM abbreviation_readings
),

uses AS (
    SELECT DISTINCT form_number, note_key
    FROM read_abbreviations
    JOIN accepted USING (text, is_detected)
)

SELECT form_number, count(*) AS n_notes
FROM uses
SEMI JOIN note_index USING (note_key)
GROUP BY form_number
