-- One row per concept and combination of what the filters ask about.
-- Stored as: table
{% set keys %}concept_key, is_chosen, is_copy{% for name in filters %}, is_{{ name }}{% endfor %}{% endset %}
SELECT {{ keys }}, count(*) AS n_mentions
FROM case_mentions
WHERE group_name = ''
GROUP BY {{ keys }}
