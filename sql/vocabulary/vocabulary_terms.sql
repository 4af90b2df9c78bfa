-- One row per wording, under the one concept that it stands for.
-- The strongest vocabulary decides, then a concept's own name. A wording that is still ambiguous is left out.
-- Stored as: table
WITH claims AS (
    SELECT concept_key, concept_id, category, term, term_key, source, source_terms.source_rank, is_absent
    FROM source_terms
    JOIN concept_ids USING (source_id)
    JOIN vocabulary USING (concept_id)
    QUALIFY rank() OVER (PARTITION BY term_key ORDER BY source_terms.source_rank, term_key <> name_key) = 1
),

owners AS (
    SELECT term_key, min(concept_key) AS concept_key
    FROM claims
    GROUP BY term_key
    HAVING min(concept_key) = max(concept_key) OR min(source_rank) <= 1
)

SELECT DISTINCT claims.*
FROM claims
SEMI JOIN owners USING (term_key, concept_key)
