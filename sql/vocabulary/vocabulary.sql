-- One row per concept of the merged vocabularies. Per-note tables hold its concept_key, for speed and size.
-- Stored as: table
WITH cuis AS (
    SELECT concept_id, arg_min(cui, (source_rank <> 4, closeness, source_rank, cui)) AS cui
    FROM concept_ids
    WHERE cui IS NOT NULL
    GROUP BY concept_id
)
SELECT
    CAST(row_number() OVER (ORDER BY source_id) AS INTEGER) AS concept_key,
    source_id AS concept_id,
    name,
    name_key,
    category,
    cuis.cui,
    source_rank
FROM source_concepts
LEFT JOIN cuis ON cuis.concept_id = source_id
WHERE source_id IN (SELECT concept_id FROM concept_ids)
