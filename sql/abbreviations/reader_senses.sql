-- The senses that the extractor chooses among: for each form, those of the strongest source that lists it.
-- Senses from the literature are too often wrong in notes to feed concept extraction; see abbreviation_readings.
-- Stored as: table
WITH ranked AS (
    SELECT *, min(source_rank) OVER (PARTITION BY form) AS best_rank
    FROM listed_senses
    -- NC/AT is read as NC and AT.
    WHERE source_rank <= 2 AND clues IS DISTINCT FROM '=parts'
),

chosen AS (
    SELECT
        form,
        min(abbreviation) AS abbreviation,
        min(sense) AS sense,
        source_rank,
        sum(CAST(weight AS DECIMAL(18, 4))) + 0.0001 AS weight,
        min(clues) AS clues
    FROM ranked
    -- A site that says what OR means does not mean that "or" is no longer a word.
    WHERE source_rank = best_rank OR (source = 'core' AND sense = '-')
    GROUP BY form, lower(sense), source_rank, CASE WHEN source = 'core' THEN abbreviation END
),

core_clues AS (
    SELECT form, lower(sense) AS wording, min(clues) AS clues
    FROM listed_senses
    WHERE source = 'core'
    GROUP BY ALL
)

SELECT
    CAST(row_number() OVER (ORDER BY chosen.form, weight DESC, sense, abbreviation) AS INTEGER) AS sense_key,
    chosen.form,
    abbreviation,
    sense,
    -- As percentages, like the core inventory's.
    CAST(
        CASE WHEN source_rank = 1 THEN weight ELSE 100 * weight / sum(weight) OVER (PARTITION BY chosen.form, source_rank) END
        AS DOUBLE
    ) AS weight,
    coalesce(chosen.clues, core_clues.clues) AS clues
FROM chosen
LEFT JOIN core_clues ON core_clues.form = chosen.form AND wording = lower(sense)
