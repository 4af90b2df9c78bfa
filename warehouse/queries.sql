-- Example queries. Run one with `etl sql "..."`, or in any DuckDB client from 1.4 on.

-- The symptoms of one disease, strongest first.
SELECT symptom, link, n_both, round(share, 2) AS share
FROM disease_symptoms
WHERE disease = 'pneumonia'
ORDER BY rank;

-- From a symptom to its diseases.
SELECT disease, n_both, round(odds_ratio, 1) AS odds_ratio
FROM disease_symptoms
WHERE symptom = 'chest pain' AND link = 'direct'
ORDER BY n_both DESC;

-- Pairs that a companion disease explains.
SELECT disease, symptom, explained_by
FROM disease_symptoms
WHERE link = 'indirect';

-- The knowledge base as Wang 2008 would select it.
SELECT subject, object, epsilon
FROM associations
WHERE relation = 'disease_symptom' AND passes_volume_cutoff
ORDER BY subject, epsilon DESC;

-- Abbreviations that these notes use in more than one sense.
SELECT abbreviation, list(sense ORDER BY n_occurrences DESC) AS senses
FROM sense_inventory
WHERE n_occurrences > 0
GROUP BY abbreviation
HAVING count(*) > 1;

-- The cues that negate most mentions.
SELECT cue, count(*) AS n_mentions
FROM mentions
WHERE is_negated
GROUP BY cue
ORDER BY n_mentions DESC
LIMIT 20;

-- A mention in its note. Offsets count from 0, and SQL's substring from 1.
SELECT note_id, mentions.text, substring(notes.text, start_char + 1, end_char - start_char + 40) AS onward
FROM mentions
JOIN notes USING (note_id)
WHERE concept_id = 'core:wheezing'
LIMIT 5;
