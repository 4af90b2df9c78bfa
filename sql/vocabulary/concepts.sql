-- One row per disease, symptom or drug.
-- Stored as: public table
SELECT
    concept.concept_id,
    concept.name,
    concept.category,
    concept.cui,
    counted.concept_id AS counts_as
FROM all_concepts AS concept
JOIN concept_rollups USING (concept_key)
LEFT JOIN all_concepts AS counted ON counted.concept_key = concept_rollups.counted_key
ORDER BY concept.concept_id
