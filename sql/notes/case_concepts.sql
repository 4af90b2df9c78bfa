-- One row per group, case and concept that the patient has or had, after the roll-up.
-- Relations may filter differently, so each has its own in_ column.
-- Stored as: table
WITH judged AS (
    SELECT
        group_name,
        case_key,
        repeat_patient_key,
        counted_key AS concept_key,
        category_number,
        {{ macros.passes(default_filter) }} AS is_finding,
        {%- for name, relation in relations.items() %}
        {{ macros.passes(relation) }} AS in_{{ name }},
        {%- endfor %}
        -- What may explain another finding, although it is past history.
        {{ macros.passes(dict(default_filter, historical=false)) }} AS is_background
    FROM case_mentions
    JOIN concept_rollups USING (concept_key)
    WHERE is_chosen AND NOT is_copy AND counted_key IS NOT NULL
)
SELECT
    group_name,
    case_key,
    repeat_patient_key,
    concept_key,
    category_number,
    bool_or(is_finding) AS is_finding,
    {%- for name in relations %}
    bool_or(in_{{ name }}) AS in_{{ name }},
    {%- endfor %}
    bool_or(is_background) AS is_background
FROM judged
WHERE is_background{% for name in relations %} OR in_{{ name }}{% endfor %}
GROUP BY group_name, case_key, repeat_patient_key, concept_key, category_number
