-- One row per link from a concept to its parent, in any vocabulary's hierarchy.
-- Stored as: table
WITH links AS (
    SELECT concept_id AS child_id, unnest(parent_ids) AS parent_id FROM source_entries
    UNION ALL
    SELECT cui, parent_cui FROM umls_parents
),

keyed AS (
    SELECT source_id, concept_key FROM concept_ids JOIN vocabulary USING (concept_id)
)

SELECT DISTINCT child.concept_key, parent.concept_key AS parent_key
FROM links
JOIN keyed AS child ON child.source_id = child_id
JOIN keyed AS parent ON parent.source_id = parent_id
WHERE child.concept_key <> parent.concept_key
