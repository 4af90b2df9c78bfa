-- One row per relation, group, role and concept: the margins of the 2x2 tables.
-- The role 'background' is a disease or past history that may explain an object, but is no subject.
-- Stored as: table
{% for name, relation in relations.items() %}
{% if not loop.first %}UNION ALL{% endif %}
SELECT
    '{{ name }}' AS relation,
    group_name,
    CASE WHEN is_subject THEN 'subject' ELSE 'background' END AS role,
    concept_key,
    count(*) AS n_cases,
    {{ macros.count_patients() }} AS n_patients
FROM ({{ macros.causes(name, relation) }}) AS causes
GROUP BY group_name, is_subject, concept_key
UNION ALL
SELECT '{{ name }}', group_name, 'object', concept_key, count(*), NULL
FROM ({{ macros.objects(name, relation) }}) AS objects
GROUP BY group_name, concept_key
{% endfor %}
