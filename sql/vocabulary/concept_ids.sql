-- One row per id of any vocabulary, with the concept that it belongs to: one concept per meaning.
-- An id joins a concept of a stronger vocabulary that has the same CUI (closeness 1), the same name (2),
-- or its name as a synonym (3). A shared synonym alone joins nothing, and no concept takes two UMLS CUIs.
-- Stored as: table
WITH RECURSIVE matches AS (
    SELECT weaker.source_id, stronger.source_id AS target_id, 1 AS closeness
    FROM source_concepts AS weaker
    JOIN source_concepts AS stronger USING (cui)
    UNION ALL
    SELECT weaker.source_id, stronger.source_id, 2
    FROM source_concepts AS weaker
    JOIN source_concepts AS stronger ON stronger.name_key = weaker.name_key AND stronger.source_rank < 4
    UNION ALL
    SELECT weaker.source_id, terms.source_id, 3
    FROM source_concepts AS weaker
    JOIN source_terms AS terms ON terms.term_key = weaker.name_key AND terms.source_rank < 4
    WHERE NOT terms.is_absent
),

best_matches AS (
    SELECT matches.*
    FROM matches
    JOIN source_concepts AS weaker USING (source_id)
    JOIN source_concepts AS stronger ON stronger.source_id = matches.target_id
    WHERE stronger.source_rank < weaker.source_rank
        AND (stronger.category = 'drug') = (weaker.category = 'drug')
    QUALIFY rank() OVER (PARTITION BY matches.source_id ORDER BY stronger.source_rank, closeness) = 1
),

unambiguous AS (
    SELECT source_id, min(target_id) AS target_id, min(closeness) AS closeness
    FROM best_matches
    GROUP BY source_id
    HAVING min(target_id) = max(target_id)
),

-- Every step leads to a stronger vocabulary, so the walk ends.
walks AS (
    SELECT source_id, target_id, closeness FROM unambiguous
    UNION ALL
    SELECT walks.source_id, next_step.target_id, greatest(walks.closeness, next_step.closeness)
    FROM walks
    JOIN unambiguous AS next_step ON next_step.source_id = walks.target_id
),

ends AS (
    SELECT walks.*, source_rank, source_rank = 4 AS is_umls
    FROM walks
    ANTI JOIN unambiguous ON unambiguous.source_id = walks.target_id
    JOIN source_concepts ON source_concepts.source_id = walks.source_id
),

accepted AS (
    SELECT *
    FROM ends
    -- A UMLS concept joins only if no other is as close.
    QUALIFY NOT is_umls OR count(*) OVER (PARTITION BY target_id, is_umls ORDER BY closeness) = 1
)

SELECT
    source_concepts.source_id,
    coalesce(accepted.target_id, source_concepts.source_id) AS concept_id,
    source_concepts.source_rank,
    coalesce(accepted.closeness, 0) AS closeness,
    source_concepts.cui
FROM source_concepts
LEFT JOIN accepted USING (source_id)
