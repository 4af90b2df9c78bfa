-- One row per sense that UMLS gives an abbreviation: as a term of its own (umls), or inside one (umls+abbr).
-- Stored as: table
WITH short_terms AS (
    SELECT DISTINCT term AS abbreviation, name AS sense, cui
    FROM umls_terms
    JOIN umls_names USING (cui)
    WHERE strlen(term) <= 10
        AND (strlen(term) <= 5 OR {{ macros.is_acronym('term') }})
        AND regexp_matches(term, '\pL')
        AND lower(term) <> lower(name)
),

embedded AS (
    -- CAD - Coronary artery disease
    SELECT regexp_extract(term, '^(\S{2,10}) - (.+)$', ['abbreviation', 'sense']) AS pair, cui
    FROM umls_terms
    WHERE contains(term, ' - ')
    UNION ALL
    -- Coronary artery disease (CAD)
    SELECT struct_pack(abbreviation := parts.short, sense := parts.long), cui
    FROM (
        SELECT regexp_extract(term, '^(.+) \(([^\s()]{0,8}[A-Z][^\s()]{0,8})\)$', ['long', 'short']) AS parts, cui
        FROM umls_terms
        WHERE ends_with(term, ')')
    )
),

checked AS MATERIALIZED (
    SELECT pair.abbreviation, pair.sense, cui, letters_fit(pair.abbreviation, pair.sense) AS fits
    FROM (SELECT DISTINCT * FROM embedded WHERE pair.abbreviation <> '')
)

SELECT abbreviation, sense, cui, 'umls' AS source FROM short_terms
UNION ALL
SELECT abbreviation, sense, cui, 'umls+abbr' FROM checked WHERE fits
