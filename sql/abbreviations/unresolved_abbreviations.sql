-- One row per abbreviation that is sometimes left with no sense, commonest first: the file for a reviewer.
-- Patient data, because an unknown form may be a name or a record number.
-- Stored as: public view
WITH known AS (
    SELECT abbreviation, string_agg(sense, '; ' ORDER BY n_occurrences DESC, sense) AS suggestions
    FROM sense_inventory
    GROUP BY abbreviation
)
SELECT
    abbreviation,
    n_unresolved AS n_occurrences,
    n_notes,
    suggestions,
    CAST(NULL AS VARCHAR) AS sense,
    'PATIENT DATA: may hold names or record numbers' AS notice
FROM abbreviations
LEFT JOIN known USING (abbreviation)
WHERE n_unresolved > 0
ORDER BY n_unresolved DESC, abbreviation
