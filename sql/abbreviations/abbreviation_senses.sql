-- One row per wording of a known sense of an abbreviation and source, seen in the notes or not.
-- Stored as: public view
SELECT DISTINCT abbreviation, sense, cui, source, CAST(NULL AS VARCHAR) AS same_as, TRUE AS is_backed
FROM listed_senses
WHERE sense <> '-'
UNION ALL
SELECT abbreviation, unnest(string_split(also, '|')), cui, source, sense, TRUE
FROM listed_senses
WHERE also <> ''
UNION ALL
SELECT abbreviation, sense, cui, 'notes', NULL, is_backed
FROM sense_inventory
WHERE list_contains(string_split(sources, ', '), 'notes')
