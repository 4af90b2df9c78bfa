-- One row per candidate cause of an object, with its effect once the object's other candidates are allowed for.
-- Each case with the object becomes a bit pattern of the candidates that it has, so that what reaches
-- adjust_causes is counts of patterns and not cases.
-- Stored as: table
{% set words = range(pattern_words) %}
{% set pattern %}{% for word in words %}bits_{{ word }}{{ ', ' if not loop.last }}{% endfor %}{% endset %}
WITH case_patterns AS (
    {%- for name, relation in relations.items() %}
    {% if not loop.first %}UNION ALL{% endif %}
    SELECT
        candidates.object_number
        {%- for word in words %},
        bit_or(CASE WHEN pattern_word = {{ word }} THEN pattern_bit ELSE 0 END) AS bits_{{ word }}
        {%- endfor %}
    FROM ({{ macros.causes(name, relation) }}) AS causes
    JOIN ({{ macros.objects(name, relation) }}) AS objects USING (group_name, case_key)
    -- LEFT only to fix the join order: joining the candidates first multiplies the rows by twenty.
    LEFT JOIN candidate_causes AS candidates
        ON candidates.relation = '{{ name }}'
        AND candidates.group_name = causes.group_name
        AND candidates.subject_key = causes.concept_key
        AND candidates.is_subject = causes.is_subject
        AND candidates.object_key = objects.concept_key
    GROUP BY candidates.object_number, causes.case_key
    {%- endfor %}
),

pattern_counts AS (
    SELECT object_number, {{ pattern }}, count(*) AS n_cases
    FROM case_patterns
    GROUP BY object_number, {{ pattern }}
),

patterns AS (
    SELECT
        object_number,
        array_agg(struct_pack({% for word in words %}bits_{{ word }} := bits_{{ word }}, {% endfor %}n_cases := n_cases)) AS patterns
    FROM pattern_counts
    GROUP BY object_number
),

causes AS (
    SELECT
        object_number,
        array_agg(struct_pack(cause_number := cause_number, n_cases := n_subject)) AS causes,
        max(n_object) AS n_object,
        max(n_cases) AS n_cases
    FROM candidate_causes
    GROUP BY object_number
),

adjusted AS (
    SELECT object_number, unnest(adjust_causes(patterns, causes, n_object, n_cases)) AS cause
    FROM patterns
    JOIN causes USING (object_number)
)

SELECT object_number, cause.cause_number, cause.adjusted_share, cause.evidence, cause.rival_number
FROM adjusted
