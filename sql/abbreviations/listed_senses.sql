-- One row per sense in each inventory. A lower source_rank has the stronger claim; '-' is "an ordinary word".
-- Stored as: table
WITH senses AS (
    SELECT abbreviation, sense, NULL AS cui, 'core' AS source, weight, clues, also FROM core_senses
    UNION ALL
    SELECT abbreviation, sense, cui, source, frequency, NULL, NULL FROM loaded_senses
    UNION ALL
    SELECT abbreviation, sense, cui, source, NULL, NULL, NULL FROM umls_senses
    UNION ALL
    -- As abbreviations, the site's acronyms keep their case: ALL is leukemia and all is not.
    SELECT term, name, cui, 'site', NULL, NULL, NULL
    FROM vocabulary_terms
    JOIN vocabulary USING (concept_key)
    WHERE source = 'site' AND {{ macros.is_acronym('term') }}
)
SELECT
    {{ macros.form_key('abbreviation') }} AS form,
    abbreviation,
    sense,
    cui,
    source,
    CASE
        WHEN source = 'site' THEN 0
        WHEN source = 'core' THEN 1
        WHEN source IN ('adam', 'lrabr', 'umls', 'umls+abbr') THEN 4  -- from the literature, not from notes
        ELSE 2
    END AS source_rank,
    coalesce(weight, 1) AS weight,
    clues,
    also
FROM senses
