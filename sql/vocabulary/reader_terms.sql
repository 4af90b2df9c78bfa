-- What the extractor looks for. The site's acronyms reach it as abbreviations.
-- Stored as: view
SELECT term, concept_key, is_absent, category = 'drug' AS is_drug, source_rank
FROM vocabulary_terms
WHERE NOT (source = 'site' AND {{ macros.is_acronym('term') }})
UNION ALL
-- An acronym expands to its concept's name, so that must be found too.
SELECT name, concept_key, FALSE, category = 'drug', source_rank
FROM vocabulary
WHERE source_rank = 0
