-- One row per distinct abbreviation in the notes, whatever its case and periods.
-- Stored as: public table
WITH senses AS (
    SELECT abbreviation, count(*) AS n_senses, sum(n_occurrences) AS n_resolved, bool_or(is_backed) AS is_backed
    FROM sense_inventory
    GROUP BY abbreviation
)
SELECT
    abbreviation,
    n_occurrences,
    n_notes,
    coalesce(n_senses, 0) AS n_senses,
    CAST(n_occurrences - coalesce(n_resolved, 0) AS BIGINT) AS n_unresolved,
    coalesce(is_backed, FALSE) AS is_backed
FROM seen_forms
JOIN abbreviation_note_counts USING (form_number)
LEFT JOIN senses USING (abbreviation)
ORDER BY n_occurrences DESC, abbreviation
