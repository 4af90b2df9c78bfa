-- One row per case, with its id: that of its encounter, note or patient.
-- Where two cases would share an id, each gets its first note's id as well.
-- Stored as: view
WITH cases AS (
    SELECT case_key, case_label, min(note_id) AS first_note_id
    FROM note_cases
    JOIN note_index USING (note_key)
    WHERE group_name = ''
    GROUP BY case_key, case_label
)
SELECT
    case_key,
    CASE
        WHEN count(*) OVER (PARTITION BY case_label) = 1 THEN case_label
        ELSE case_label || ' (' || first_note_id || ')'
    END AS case_id
FROM cases
