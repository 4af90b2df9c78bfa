-- One row per concept of each vocabulary but UMLS and OMOP, whatever its category.
-- A lower source_rank has the stronger claim.
-- Stored as: table
SELECT 1 AS source_rank, 'core' AS source, concept_id, name, category, cui, terms, absent_terms, []::VARCHAR[] AS parent_ids
FROM core_concepts
UNION ALL
SELECT 2, 'hpo', concept_id, name, category, cui, terms, [], parent_ids
FROM hpo_concepts
UNION ALL
SELECT CASE source WHEN 'site' THEN 0 ELSE 3 END, source, concept_id, name, category, cui, terms, [], parent_ids
FROM loaded_concepts
WHERE source <> 'omop'
