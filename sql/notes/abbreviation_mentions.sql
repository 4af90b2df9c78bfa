-- One row per abbreviation in a note, with its sense there. Patient data.
-- Stored as: public view
SELECT
    note_id,
    start_char,
    end_char,
    found.text,
    readings.sense,
    CASE
        WHEN readings.sense IS NOT NULL THEN coalesce(readings.confidence, round(CAST(found.confidence AS DOUBLE), 2))
    END AS confidence
FROM read_abbreviations AS found
JOIN note_index USING (note_key)
{{ macros.join_readings('found') }}
