-- One row per UMLS concept that has a semantic type, with its category.
-- Stored as: table
SELECT
    cui,
    {{ macros.umls_category('tui') }} AS category,
    -- The type Finding holds much that is vague, so its strings face a stricter test.
    bool_and(tui = 'T033') AS is_only_finding
FROM umls_types
GROUP BY cui
