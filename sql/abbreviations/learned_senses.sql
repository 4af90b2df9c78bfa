-- One row per unlisted abbreviation that the notes mostly define one way. Notes that do not define it take that sense.
-- Stored as: table
WITH definitions AS (
    SELECT text, definition, sense, n_occurrences
    FROM form_counts
    JOIN merged_senses
        ON form = {{ macros.form_key('text') }} AND wording = definition AND source = 'notes'
    WHERE form NOT IN (SELECT form FROM reader_senses)
),

shares AS (
    SELECT
        text,
        sense,
        sum(n_occurrences) / sum(sum(n_occurrences)) OVER (PARTITION BY text) AS share,
        bool_and(regexp_full_match(definition, '\p{Lu}\S*( \p{Lu}\S*)+')) AS looks_like_name
    FROM definitions
    GROUP BY text, sense
)

SELECT text, sense, round(0.9 * share, 2) AS confidence, min(concept_key) AS concept_key
FROM shares
LEFT JOIN vocabulary_terms ON term_key = {{ macros.name_key('sense') }}
WHERE share > 0.5 AND 0.9 * share >= {{ settings['abbreviations.min_confidence'] }}
GROUP BY text, sense, share, looks_like_name
-- One patient's initials must not put their name into another patient's note.
HAVING NOT looks_like_name OR min(concept_key) IS NOT NULL
