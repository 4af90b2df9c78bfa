-- One row per sense of an abbreviation seen in the notes. Wordings of one sense from different sources are merged.
-- Stored as: public table
WITH uses AS (
    SELECT form_number, form, sense, sum(n_occurrences) AS n_occurrences
    FROM abbreviation_readings
    GROUP BY ALL
),

senses AS (
    SELECT
        form_number,
        sense,
        min(cui) AS cui,
        array_to_string(list_sort(list(DISTINCT source)), ', ') AS sources,
        bool_or(source <> 'notes') AS is_listed
    FROM (SELECT DISTINCT form_number, form FROM uses)
    JOIN merged_senses USING (form)
    GROUP BY form_number, sense
),

vocabulary_senses AS (
    SELECT sense, min(cui) AS cui
    FROM (SELECT DISTINCT sense FROM senses)
    JOIN vocabulary_terms ON term_key = {{ macros.name_key('sense') }} AND NOT is_absent
    JOIN vocabulary USING (concept_key)
    GROUP BY sense
),

counted AS (
    SELECT form_number, sense, sum(n_occurrences) AS n_occurrences FROM uses GROUP BY ALL
)

SELECT
    abbreviation,
    sense,
    coalesce(senses.cui, vocabulary_senses.cui) AS cui,
    sources,
    CAST(coalesce(counted.n_occurrences, 0) AS BIGINT) AS n_occurrences,
    is_listed OR vocabulary_senses.sense IS NOT NULL AS is_backed
FROM senses
JOIN seen_forms USING (form_number)
LEFT JOIN counted USING (form_number, sense)
LEFT JOIN vocabulary_senses USING (sense)
ORDER BY abbreviation, n_occurrences DESC, sense
