-- One row per code in loaded NLP output, with its concept: ours where the id or CUI is known, else its own.
-- (concept_rollups then counts it with a concept of ours that has the same name.)
-- The category is NULL where nothing tells it, and 'other' for what is no disease, symptom or drug.
-- Stored as: table
WITH codes AS (
    SELECT
        concept_id AS code,
        min(name) AS name,
        -- Alphabetical order would let 'other' beat 'symptom'.
        coalesce(min(nullif(category, 'other')), min(category)) AS category,
        count(*) AS n_mentions
    FROM loaded_mentions
    GROUP BY concept_id
),

typed_by_tool AS (
    SELECT code, {{ macros.umls_category('tui') }} AS category
    FROM (SELECT DISTINCT concept_id AS code, unnest(semantic_types) AS tui FROM loaded_mentions)
    GROUP BY code
),

catalogued AS (
    SELECT concept_id AS code, min(name) AS name, min(category) AS category
    FROM (
        SELECT concept_id, name, category FROM source_entries
        UNION ALL
        SELECT concept_id, name, category FROM loaded_concepts WHERE source = 'omop'
    )
    WHERE concept_id IN (SELECT code FROM codes)
    GROUP BY concept_id
),

described AS (
    SELECT
        code,
        coalesce(catalogued.name, umls_names.name, codes.name, code) AS name,
        coalesce(codes.category, umls_concepts.category, typed_by_tool.category, catalogued.category) AS category,
        nullif(regexp_extract(code, '^C\d{7}$'), '') AS cui,
        n_mentions
    FROM codes
    LEFT JOIN typed_by_tool USING (code)
    LEFT JOIN catalogued USING (code)
    LEFT JOIN umls_concepts ON umls_concepts.cui = code
    LEFT JOIN umls_names ON umls_names.cui = code
),

-- For a code that nothing else describes, our concept of the same name tells the category.
named_alike AS (
    SELECT code, min(terms.category) AS category
    FROM described
    JOIN vocabulary_terms AS terms ON terms.term_key = {{ macros.name_key('described.name') }}
    GROUP BY code
),

by_id AS (
    SELECT code, concept_id FROM codes JOIN concept_ids ON source_id = code
),

by_cui AS (
    SELECT code, arg_min(concept_id, (source_rank, concept_id)) AS concept_id
    FROM codes
    JOIN concept_ids ON cui = code
    GROUP BY code
)

SELECT
    code,
    coalesce(vocabulary.concept_key, CAST(-row_number() OVER (ORDER BY code) AS INTEGER)) AS concept_key,
    vocabulary.concept_key IS NULL AS is_new,
    described.name,
    coalesce(vocabulary.category, described.category, named_alike.category) AS category,
    described.cui,
    n_mentions
FROM described
LEFT JOIN named_alike USING (code)
LEFT JOIN by_id USING (code)
LEFT JOIN by_cui USING (code)
LEFT JOIN vocabulary ON vocabulary.concept_id = coalesce(by_id.concept_id, by_cui.concept_id)
