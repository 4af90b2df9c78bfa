-- One row per group: its notes, cases and patients. A case that names no patient is a patient of its own.
-- Stored as: table
WITH cases AS (
    SELECT DISTINCT group_name, case_key, repeat_patient_key FROM note_cases WHERE is_chosen AND NOT is_copy
),

case_counts AS (
    SELECT group_name, count(*) AS n_cases, {{ macros.count_patients() }} AS n_patients
    FROM cases
    GROUP BY group_name
),

note_counts AS (
    SELECT
        group_name,
        count(*) AS n_notes,
        count(CASE WHEN NOT is_chosen THEN 1 END) AS n_left_out,
        count(CASE WHEN is_copy THEN 1 END) AS n_copies
    FROM note_cases
    GROUP BY group_name
)

SELECT group_name, n_notes, n_left_out, n_copies, coalesce(n_cases, 0) AS n_cases, coalesce(n_patients, 0) AS n_patients
FROM note_counts
LEFT JOIN case_counts USING (group_name)
