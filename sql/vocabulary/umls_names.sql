-- One row per UMLS concept, with its preferred name.
-- Stored as: table
WITH best_ranks AS (
    SELECT cui, min(name_rank) AS name_rank FROM umls_terms GROUP BY cui
)
SELECT cui, min(term) AS name
FROM umls_terms
SEMI JOIN best_ranks USING (cui, name_rank)
GROUP BY cui
