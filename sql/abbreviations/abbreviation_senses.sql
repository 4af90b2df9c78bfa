-- One row per known sense of an abbreviation and source, seen in the notes or not.
-- Stored as: public view
SELECT DISTINCT abbreviation, sense, cui, source, TRUE AS is_backed
FROM listed_senses
WHERE sense <> '-'
UNION ALL
SELECT abbreviation, sense, cui, 'notes', is_backed
FROM sense_inventory
WHERE list_contains(string_split(sources, ', '), 'notes')
