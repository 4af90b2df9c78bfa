-- One row per concept that counts for a case: it passed the filter, and modified forms are rolled up. Patient data.
-- Stored as: public view
SELECT case_id, concept_id, category
FROM case_concepts
JOIN case_ids USING (case_key)
JOIN all_concepts USING (concept_key)
WHERE is_finding AND group_name = ''
