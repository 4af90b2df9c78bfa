-- One row per id of any vocabulary, before those that mean the same are merged.
-- Stored as: table
WITH entries AS (
    SELECT source_rank, concept_id, name, category, cui
    FROM source_entries
    WHERE {{ macros.is_one_of('category', categories) }}
    UNION ALL
    SELECT 4, cui, name, category, cui
    FROM umls_concepts
    JOIN umls_names USING (cui)
    WHERE category <> 'other'
)
SELECT
    concept_id AS source_id,
    source_rank,
    name,
    {{ macros.name_key('name') }} AS name_key,
    category,
    coalesce(min(cui) OVER same_id, nullif(regexp_extract(concept_id, '^C\d{7}$'), '')) AS cui
FROM entries
WINDOW same_id AS (PARTITION BY concept_id)
QUALIFY row_number() OVER (same_id ORDER BY source_rank, name, category) = 1
