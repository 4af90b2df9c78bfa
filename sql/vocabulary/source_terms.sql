-- One row per wording that is safe to look for in notes.
-- The site's and the core lexicon's are taken as they are. Those of other vocabularies are screened.
-- Stored as: table
WITH listed AS (
    SELECT
        concept_id,
        source_rank,
        source,
        unnest(terms) AS term,
        FALSE AS is_absent,
        -- In a note, HPO's "small finger" or "short leg" is seldom the phenotype.
        starts_with(concept_id, 'HP:') AND category = 'symptom' AS is_only_finding
    FROM source_entries
    UNION ALL
    SELECT concept_id, source_rank, source, unnest(absent_terms), TRUE, FALSE
    FROM source_entries
    UNION ALL
    SELECT DISTINCT cui, 4, 'umls', term, FALSE, is_only_finding
    FROM umls_terms
    JOIN umls_concepts USING (cui)
    WHERE category <> 'other'
),

well_formed AS (
    SELECT *, string_split(replace(lower(term), '-', ' '), ' ') AS words
    FROM listed
    WHERE source_rank <= 1 OR (
        length(term) BETWEEN 4 AND 80
        -- Catalogue wording such as "Pain, chest" or "Fever (finding)" matches the wrong things in prose.
        AND regexp_full_match(term, '[\pL\pN''’ ./-]*\pL[\pL\pN''’ ./-]*')
        -- Acronyms collide with English once case is folded; the abbreviation step handles them.
        AND NOT {{ macros.is_acronym('term') }}
    )
),

screened_words AS (
    SELECT term, is_only_finding, len(words) AS n_words, words[1] AS first_word, words[-1] AS last_word, unnest(words) AS word
    FROM well_formed
    WHERE source_rank > 1
),

unsafe AS (
    SELECT term, is_only_finding
    FROM screened_words
    LEFT JOIN term_words USING (word)
    GROUP BY term, is_only_finding
    -- Matched whole, "no fever" would hide its cue and "nausea and vomiting" its two concepts.
    HAVING bool_or(is_barred)
        OR bool_or(is_function_word AND word IN (first_word, last_word))
        OR bool_or(is_test_name AND word = last_word)
        OR bool_and(coalesce(is_vague OR is_function_word OR is_modifier, FALSE))
        OR (bool_and(coalesce(is_common, FALSE)) AND (is_only_finding OR max(n_words) = 1))
)

SELECT concept_id AS source_id, source_rank, source, term, {{ macros.name_key('term') }} AS term_key, is_absent
FROM well_formed
ANTI JOIN unsafe
    ON source_rank > 1 AND unsafe.term = well_formed.term AND unsafe.is_only_finding = well_formed.is_only_finding
