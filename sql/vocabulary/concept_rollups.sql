-- One row per concept, with the concept that it is counted as: itself, a less modified form, or none if vague.
-- Stored as: table
WITH stated AS (
    SELECT child.concept_id, core.counts_as = '-' AS is_vague, target.concept_id AS target_id
    FROM core_concepts AS core
    JOIN concept_ids AS child ON child.source_id = core.concept_id
    LEFT JOIN concept_ids AS target ON target.source_id = core.counts_as
    WHERE core.counts_as <> ''
    QUALIFY row_number() OVER (PARTITION BY child.concept_id ORDER BY child.closeness, core.concept_id) = 1
),

by_lexicon AS (
    SELECT child.concept_key, target.concept_key AS target_key, is_vague
    FROM stated
    JOIN vocabulary AS child USING (concept_id)
    LEFT JOIN vocabulary AS target ON target.concept_id = target_id
),

-- The core lexicon and the site have said what their concepts count as. The others are worked out.
unstated AS (
    SELECT concept_key, name_key, category FROM all_concepts WHERE source_rank > 1
),

ancestors AS (
    SELECT concept_key, parent_key AS ancestor_key FROM concept_parents
    UNION
    SELECT near.concept_key, far.parent_key
    FROM concept_parents AS near
    JOIN concept_parents AS far ON far.concept_key = near.parent_key
),

candidates AS (
    -- Its name is one of our synonyms, as it stands or after a modifier: "severe headache".
    SELECT unstated.concept_key, terms.concept_key AS target_key, 1 AS preference, terms.term_key
    FROM unstated
    JOIN vocabulary_terms AS terms ON terms.term_key = unstated.name_key
    WHERE terms.source_rank <= 1 AND NOT terms.is_absent AND terms.category = unstated.category
    UNION ALL
    SELECT unstated.concept_key, terms.concept_key, 2, terms.term_key
    FROM unstated
    JOIN term_words ON is_modifier AND {{ macros.name_key('word') }} = regexp_extract(name_key, '^ \S+ ')
    JOIN vocabulary_terms AS terms ON terms.term_key = regexp_replace(name_key, '^ \S+', '')
    WHERE NOT terms.is_absent AND terms.category = unstated.category
    UNION ALL
    -- Its name holds that of a near ancestor: "barking cough".
    SELECT unstated.concept_key, ancestor_key, CASE WHEN terms.source_rank <= 1 THEN 3 ELSE 4 END, terms.term_key
    FROM unstated
    JOIN ancestors USING (concept_key)
    JOIN vocabulary_terms AS terms ON terms.concept_key = ancestor_key
    WHERE contains(name_key, terms.term_key) AND name_key <> terms.term_key AND terms.category = unstated.category
),

worked_out AS (
    SELECT candidates.concept_key, arg_min(candidates.target_key, (preference, -length(term_key), candidates.target_key)) AS target_key
    FROM candidates
    LEFT JOIN by_lexicon AS target ON target.concept_key = candidates.target_key
    -- "Severe pain" is as vague as pain, but "jaw pain" is not.
    WHERE preference <= 2 OR target.is_vague IS NOT TRUE
    GROUP BY candidates.concept_key
),

site_names AS (
    SELECT lower(concept_id) AS given, concept_key, 0 AS preference FROM all_concepts
    UNION ALL
    SELECT lower(name), concept_key, 1 + source_rank FROM all_concepts
    UNION ALL
    SELECT lower(term), concept_key, 10 FROM vocabulary_terms
),

site_keys AS (
    SELECT given, arg_min(concept_key, (preference, concept_key)) AS concept_key
    FROM site_names
    WHERE given IN (SELECT lower(concept) FROM site_rollups UNION SELECT lower(counts_as) FROM site_rollups)
    GROUP BY given
),

by_site AS (
    SELECT child.concept_key, CASE WHEN counts_as <> '-' THEN coalesce(target.concept_key, child.concept_key) END AS target_key
    FROM site_rollups
    JOIN site_keys AS child ON child.given = lower(concept)
    LEFT JOIN site_keys AS target ON target.given = lower(counts_as)
    QUALIFY row_number() OVER (PARTITION BY child.concept_key ORDER BY concept) = 1
),

steps AS (
    SELECT
        concept_key,
        CASE
            WHEN by_site.concept_key IS NOT NULL THEN by_site.target_key
            WHEN NOT {{ settings['vocabulary.roll_up'] | literal }} THEN concept_key
            WHEN by_lexicon.concept_key IS NOT NULL THEN by_lexicon.target_key
            ELSE coalesce(worked_out.target_key, concept_key)
        END AS target_key,
        by_site.concept_key IS NOT NULL AS is_final
    FROM all_concepts
    LEFT JOIN by_site USING (concept_key)
    LEFT JOIN by_lexicon USING (concept_key)
    LEFT JOIN worked_out USING (concept_key)
),

-- Up to three steps: "chronic dry cough" to "dry cough" to "cough". Where the site's table leads is final.
walked AS (
    SELECT
        step_1.concept_key,
        CASE
            WHEN step_1.is_final THEN step_1.target_key
            WHEN step_2.is_final THEN step_2.target_key
            ELSE step_3.target_key
        END AS counted_key
    FROM steps AS step_1
    LEFT JOIN steps AS step_2 ON step_2.concept_key = step_1.target_key
    LEFT JOIN steps AS step_3 ON step_3.concept_key = step_2.target_key
)

SELECT
    walked.concept_key,
    counted_key,
    CAST(list_position({{ categories | list }}, category) - 1 AS TINYINT) AS category_number
FROM walked
LEFT JOIN all_concepts AS counted ON counted.concept_key = counted_key
