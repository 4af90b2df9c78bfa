-- One row per way that an abbreviation, or a candidate for one, was written and read.
-- Stored as: table
SELECT text, is_detected, sense_key, definition, count(*) AS n_occurrences
FROM read_abbreviations
SEMI JOIN note_index USING (note_key)
GROUP BY text, is_detected, sense_key, definition
