-- One row per loaded mention of a disease, symptom or drug. The tool's flags stand; ours fill those it left unsaid.
-- Stored as: table
SELECT
    note_index.note_key,
    loaded.start_char,
    loaded.end_char,
    coalesce(loaded.text, ours.text) AS text,
    nlp_codes.concept_key,
    coalesce(loaded.section, ours.section) AS section,
    {%- for flag in flags %}
    coalesce(loaded.is_{{ flag }}, ours.is_{{ flag }}) AS is_{{ flag }},
    {%- endfor %}
    coalesce(
        loaded.cue,
        CASE
            WHEN FALSE{% for flag in flags %} OR (loaded.is_{{ flag }} IS NULL AND ours.is_{{ flag }}){% endfor %}
                THEN ours.cue
        END
    ) AS cue,
    loaded.source,
    nlp_codes.category
FROM loaded_mentions AS loaded
JOIN note_index ON note_index.note_id = loaded.note_id
JOIN nlp_codes ON nlp_codes.code = loaded.concept_id
LEFT JOIN judged_spans AS ours
    ON ours.note_id = loaded.note_id AND ours.start_char = loaded.start_char AND ours.end_char = loaded.end_char
WHERE {{ macros.is_one_of('nlp_codes.category', categories) }}
