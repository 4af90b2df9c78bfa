-- One row per synonym that is looked for in notes.
-- Stored as: public view
SELECT concept_id, term, source
FROM vocabulary_terms
WHERE NOT is_absent
