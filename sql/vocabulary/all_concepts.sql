-- One row per concept: the vocabulary's, and those that only NLP output names.
-- Stored as: view
SELECT concept_key, concept_id, name, name_key, category, cui, source_rank
FROM vocabulary
UNION ALL
SELECT concept_key, code, name, {{ macros.name_key('name') }}, category, cui, 5
FROM nlp_codes
WHERE is_new AND {{ macros.is_one_of('category', categories) }}
