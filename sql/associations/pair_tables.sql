-- One row per counted pair, with its 2x2 table and its p-value.
-- The p-value counts each patient with the subject once, so one patient's many visits prove nothing.
-- Stored as: table
WITH margins AS (
    SELECT
        pairs.*,
        subjects.n_cases AS n_subject,
        subjects.n_patients AS n_subject_patients,
        objects.n_cases AS n_object,
        corpus_counts.n_cases,
        CAST(round(patient_weight) AS BIGINT) AS n_both_once
    FROM pair_counts AS pairs
    JOIN corpus_counts USING (group_name)
    JOIN concept_counts AS subjects
        ON subjects.relation = pairs.relation
        AND subjects.group_name = pairs.group_name
        AND subjects.concept_key = subject_key
        AND subjects.role = CASE WHEN is_subject THEN 'subject' ELSE 'background' END
    JOIN concept_counts AS objects
        ON objects.relation = pairs.relation
        AND objects.group_name = pairs.group_name
        AND objects.concept_key = object_key
        AND objects.role = 'object'
)
SELECT
    *,
    CAST(n_both AS DOUBLE) * n_cases > CAST(n_subject AS DOUBLE) * n_object AS is_positive,
    fisher_p(
        n_both_once,
        n_subject_patients,
        n_object - n_both + n_both_once,
        n_cases - n_subject + n_subject_patients
    ) AS p_value
FROM margins
