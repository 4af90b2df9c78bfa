-- One row per co-occurring pair, with the paper's statistics and the q-value.
-- Stored as: table
WITH measured AS MATERIALIZED (
    SELECT
        *,
        chi_square(n_both, n_subject, n_object, n_cases) AS chi_square,
        volume_epsilon(n_both, n_subject, n_object, n_cases) AS epsilon
    FROM pair_tables
    WHERE is_subject
),

cutoffs AS (
    SELECT relation, group_name, subject_key, volume_cutoff(list(epsilon)) AS volume_cutoff
    FROM measured
    WHERE is_positive
    GROUP BY relation, group_name, subject_key
),

-- Every subject could have met every object, so the pairs that were dropped or never seen are tests too.
possible_pairs AS (
    SELECT
        relation,
        group_name,
        CAST(count_if(role = 'object') AS BIGINT) AS n_objects,
        CAST(count_if(role = 'subject') AS BIGINT) * n_objects AS n_tests
    FROM concept_counts
    GROUP BY relation, group_name
),

p_values AS (
    SELECT relation, group_name, list(p_value) AS p_values FROM measured GROUP BY relation, group_name
),

corrected AS (
    SELECT DISTINCT
        relation,
        group_name,
        n_objects,
        unnest(p_values) AS p_value,
        unnest(q_values(p_values, n_tests)) AS q_value
    FROM p_values
    JOIN possible_pairs USING (relation, group_name)
),

-- Half a case is added to each cell of a table that has an empty one.
cells AS (
    SELECT
        *,
        CASE WHEN least(n_subject, n_object, n_cases - n_subject - n_object + 2 * n_both) = n_both THEN 0.5 ELSE 0 END::DOUBLE AS padding,
        n_both + padding AS both_cell,
        n_subject - n_both + padding AS subject_cell,
        n_object - n_both + padding AS object_cell,
        n_cases - n_subject - n_object + n_both + padding AS neither_cell,
        both_cell * neither_cell / (subject_cell * object_cell) AS odds_ratio,
        -- A patient's repeated cases add no certainty.
        sqrt(n_both / n_patients / both_cell + 1 / subject_cell + 1 / object_cell + 1 / neither_cell) AS log_error
    FROM measured
)

SELECT
    cells.* EXCLUDE (padding, both_cell, subject_cell, object_cell, neither_cell, log_error),
    odds_ratio * exp(-1.96 * log_error) AS odds_ratio_low,
    odds_ratio * exp(1.96 * log_error) AS odds_ratio_high,
    volume_cutoff,
    coalesce(is_positive AND epsilon > volume_cutoff, FALSE) AS passes_volume_cutoff,
    q_value,
    n_objects
FROM cells
LEFT JOIN cutoffs USING (relation, group_name, subject_key)
JOIN corrected USING (relation, group_name, p_value)
