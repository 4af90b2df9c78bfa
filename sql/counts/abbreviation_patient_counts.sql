-- One row per abbreviation, and one per sense of it in use: the patients that it rests on.
-- A view, because only --min-cell asks.
-- Stored as: view
WITH uses AS (
    SELECT DISTINCT abbreviation, sense, coalesce(repeat_patient_key, case_key) AS patient_key
    FROM read_abbreviations AS found
    JOIN note_cases USING (note_key)
    {{ macros.join_readings('found') }}
    JOIN seen_forms USING (form_number)
    WHERE group_name = '' AND is_chosen AND NOT is_copy
)
SELECT abbreviation, CAST(NULL AS VARCHAR) AS sense, count(DISTINCT patient_key) AS n_patients
FROM uses
GROUP BY abbreviation
UNION ALL
SELECT abbreviation, sense, count(*)
FROM uses
WHERE sense IS NOT NULL
GROUP BY abbreviation, sense
