-- One row per UMLS concept that has a semantic type, with its category.
-- Stored as: table
SELECT
    cui,
    CASE
        -- Creatinine, hemoglobin and iron are also typed as drugs, but a note names them as lab values.
        WHEN {{ macros.umls_category('tui') }} = 'drug' AND bool_or(tui IN ('T123', 'T196')) THEN 'other'
        ELSE {{ macros.umls_category('tui') }}
    END AS category,
    -- The type Finding holds much that is vague, so its strings face a stricter test.
    bool_and(tui = 'T033') AS is_only_finding
FROM umls_types
GROUP BY cui
