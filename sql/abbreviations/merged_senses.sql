-- One row per wording of a sense of each form seen in the notes, with the one wording that stands for them all.
-- Wordings are one sense when they differ only in case, word order, plurals or spelling, when they share a CUI,
-- or when the core inventory says so.
-- Stored as: table
WITH wordings AS (
    SELECT form, sense AS wording, cui, source, source_rank, weight, also
    FROM listed_senses
    WHERE sense <> '-' AND form IN (
        SELECT {{ macros.form_key('text') }} FROM form_counts
        UNION
        SELECT form FROM reader_senses SEMI JOIN form_counts USING (sense_key)
    )
    UNION ALL
    SELECT DISTINCT {{ macros.form_key('text') }}, definition, NULL, 'notes', 3, 0, NULL
    FROM form_counts
    WHERE definition IS NOT NULL
),

keyed AS MATERIALIZED (
    SELECT *, wording_key(wording) AS own_key FROM wordings
),

stated AS MATERIALIZED (
    SELECT form, wording_key(other) AS own_key, min(core_key) AS core_key
    FROM (SELECT form, own_key AS core_key, unnest(string_split(also, '|')) AS other FROM keyed WHERE also <> '')
    GROUP BY ALL
),

by_wording AS (
    SELECT keyed.*, CASE WHEN source = 'core' THEN own_key ELSE coalesce(core_key, own_key) END AS wording_key
    FROM keyed
    LEFT JOIN stated USING (form, own_key)
),

cuis AS (
    SELECT form, wording_key, arg_min(cui, (source NOT LIKE 'umls%', cui)) FILTER (cui IS NOT NULL) AS cui
    FROM by_wording
    GROUP BY ALL
)

SELECT
    form,
    wording,
    first_value(CASE WHEN source = 'notes' THEN lower(wording) ELSE wording END) OVER (
        PARTITION BY form, coalesce(cuis.cui, wording_key) ORDER BY source_rank, weight DESC, wording
    ) AS sense,
    cuis.cui,
    source,
    source_rank,
    weight
FROM by_wording
JOIN cuis USING (form, wording_key)
