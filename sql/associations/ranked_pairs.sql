-- One row per co-occurring pair of every group, with its link, score, rank and whether it is selected.
-- Stored as: table
{% set selection = settings['associations.selection'] %}
{% set max_q = settings['associations.max_q_value'] %}
WITH sure_pairs AS (
    SELECT relation, group_name, subject_key, count(*) AS n_sure_pairs
    FROM pair_statistics
    WHERE q_value <= {{ max_q }}
    GROUP BY ALL
),

links AS (
    SELECT
        cause.relation,
        cause.group_name,
        cause.subject_key,
        cause.object_key,
        adjusted_share,
        evidence,
        rival.subject_key AS rival_key
    FROM adjustments
    JOIN candidate_causes AS cause USING (object_number, cause_number)
    LEFT JOIN candidate_causes AS rival
        ON rival.object_number = adjustments.object_number AND rival.cause_number = rival_number
    WHERE cause.is_subject
),

named AS (
    SELECT
        pairs.*,
        subjects.concept_id AS subject_id,
        subjects.name AS subject,
        objects.concept_id AS object_id,
        objects.name AS object,
        rivals.name AS explained_by,
        CASE WHEN rivals.name IS NOT NULL THEN 'indirect' WHEN is_positive THEN 'direct' END AS link,
        adjusted_share,
        evidence,
        n_sure_pairs,
        n_both / n_subject AS share,
        patient_weight / n_subject_patients AS patient_share,
        (n_object - n_both) / greatest(n_cases - n_subject, 1) AS share_elsewhere,
        greatest(share / ((n_object - n_both + 0.5) / (n_cases - n_subject + 0.5)), 1) AS lift
    FROM pair_statistics AS pairs
    LEFT JOIN sure_pairs USING (relation, group_name, subject_key)
    LEFT JOIN links USING (relation, group_name, subject_key, object_key)
    JOIN all_concepts AS subjects ON subjects.concept_key = subject_key
    JOIN all_concepts AS objects ON objects.concept_key = object_key
    LEFT JOIN all_concepts AS rivals
        ON rivals.concept_key = rival_key
        -- A disease's own past history is no other disease, and nor is a kind of it: lymphoma, Hodgkin lymphoma.
        AND NOT contains(rivals.name_key, subjects.name_key)
        AND NOT contains(subjects.name_key, rivals.name_key)
    {%- if settings['vocabulary.roll_up'] %}
    ANTI JOIN restatements USING (subject_key, object_key)
    {%- endif %}
),

scored AS (
    SELECT
        *,
        {%- if selection == 'adjusted' %}
        is_positive
            -- A subject with sure pairs is no fluke, so its other pairs are corrected over its own tests only.
            AND (q_value <= {{ max_q }} OR p_value * n_objects <= {{ max_q }} * coalesce(n_sure_pairs + 1, 0))
            AND n_patients >= {{ settings['associations.min_patients'] }}
            AND odds_ratio_low >= {{ settings['associations.min_odds_ratio'] }}
            AND patient_share - share_elsewhere >= {{ settings['associations.min_excess_share'] }}
            AND (
                (link = 'direct' AND coalesce(adjusted_share > 0, TRUE))
                OR patient_share - share_elsewhere >= {{ settings['associations.prominent_share'] }}
            )
            {%- if not settings['associations.include_indirect'] %}
            AND link = 'direct'
            {%- endif %}
        {%- elif selection == 'volume' %}
        passes_volume_cutoff
        {%- else %}
        is_positive AND q_value <= {{ max_q }}
        {%- endif %} AS is_selected,
        {%- if selection == 'volume' %}
        CASE WHEN is_positive THEN epsilon END AS score
        {%- else %}
        CASE WHEN is_positive THEN
            round(
                -- The share of the subject's patients with the object, less what a fluke or two could give,
                greatest(patient_weight - 1.5, patient_weight / 4) / n_subject_patients
                -- counting only the part that is beyond chance,
                * (1 - 1 / lift)
                -- with a bonus for an object that is rare elsewhere, once enough patients show it.
                * (1 + 0.2 * ln(lift) * pow(least(patient_weight / 8, 1), 2))
                * CASE link WHEN 'indirect' THEN 0.8 ELSE 1 END,
                6
            )
        END AS score
        {%- endif %}
    FROM named
)

SELECT
    group_name,
    subject_key,
    object_key,
    {{ macros.association_columns() }}
FROM (
    SELECT
        *,
        CASE WHEN is_positive THEN
            row_number() OVER (
                PARTITION BY relation, group_name, subject_key
                ORDER BY score DESC NULLS LAST, n_both DESC, object, object_id
            )
        END AS rank
    FROM scored
)
