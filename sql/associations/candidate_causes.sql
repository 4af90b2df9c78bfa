-- One row per pair whose subject or background concept may cause the object, numbered from the likeliest.
-- Stored as: table
WITH numbered AS (
    SELECT
        *,
        row_number() OVER (
            PARTITION BY relation, group_name, object_key
            ORDER BY p_value, n_both DESC, is_subject DESC, subject_key
        ) - 1 AS cause_number
    FROM pair_tables
    WHERE is_positive AND p_value <= 0.01
)
SELECT
    relation,
    group_name,
    subject_key,
    is_subject,
    object_key,
    CAST(dense_rank() OVER (ORDER BY relation, group_name, object_key) AS INTEGER) AS object_number,
    cause_number,
    CAST(cause_number // {{ pattern_bits }} AS TINYINT) AS pattern_word,
    CAST(1 AS BIGINT) << (cause_number % {{ pattern_bits }}) AS pattern_bit,
    n_subject,
    n_object,
    n_cases
FROM numbered
WHERE cause_number < {{ pattern_words * pattern_bits }}
