-- One row per abbreviation in the notes, whatever its case and periods, named by its commonest spelling.
-- Stored as: table
WITH spellings AS (
    SELECT form_number, own_form, text, sum(n_occurrences) AS n_occurrences
    FROM abbreviation_readings
    GROUP BY ALL
)
SELECT
    form_number,
    own_form AS form,
    arg_min(text, (-n_occurrences, text)) AS abbreviation,
    CAST(sum(n_occurrences) AS BIGINT) AS n_occurrences
FROM spellings
GROUP BY form_number, own_form
