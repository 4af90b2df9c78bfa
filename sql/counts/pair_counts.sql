-- One row per relation, group and pair that min_count patients or more have within one case.
-- patient_weight counts each patient once: as the share of their cases with the subject that have the object.
-- Stored as: table
{% set whole = 720720 %}{# Weights are whole numbers of these parts, so that a sum does not depend on its order. #}
WITH
{% for name, relation in relations.items() %}
{{ name }}_causes AS NOT MATERIALIZED ({{ macros.causes(name, relation) }}),

{{ name }}_visits AS (
    SELECT group_name, repeat_patient_key, concept_key, is_subject, CAST(floor({{ whole }} / count(*)) AS INTEGER) AS parts
    FROM {{ name }}_causes
    WHERE repeat_patient_key IS NOT NULL
    GROUP BY group_name, repeat_patient_key, concept_key, is_subject
),

{{ name }}_pairs AS (
    SELECT
        group_name,
        causes.concept_key AS subject_key,
        is_subject,
        objects.concept_key AS object_key,
        count(*) AS n_both,
        {{ macros.count_patients() }} AS n_patients,
        CAST(sum(coalesce(parts, {{ whole }})) AS DOUBLE) / {{ whole }} AS patient_weight
    FROM (
        SELECT *
        FROM {{ name }}_causes
        LEFT JOIN {{ name }}_visits USING (group_name, repeat_patient_key, concept_key, is_subject)
    ) AS causes
    JOIN ({{ macros.objects(name, relation) }}) AS objects USING (group_name, case_key)
    WHERE causes.concept_key <> objects.concept_key
    GROUP BY group_name, causes.concept_key, is_subject, objects.concept_key
){{ ',' if not loop.last }}
{% endfor %}
{% for name in relations %}
{% if not loop.first %}UNION ALL{% endif %}
SELECT '{{ name }}' AS relation, *
FROM {{ name }}_pairs
WHERE n_patients >= {{ settings['associations.min_count'] }}
{% endfor %}
