-- One row per mention, built-in or loaded, by note_key and concept_key. Only note_index says which notes are current.
-- Stored as: view
{% set context %}section, {% for flag in flags %}is_{{ flag }}, {% endfor %}cue{% endset %}
WITH built_in AS (
    SELECT note_key, start_char, end_char, text, concept_key, {{ context }}
    FROM read_mentions
    WHERE concept_key IS NOT NULL
    UNION ALL
    -- Abbreviations that no inventory lists, but that other notes define as a concept.
    SELECT note_key, start_char, end_char, unknown.text, learned.concept_key, {{ context }}
    FROM read_mentions AS unknown
    JOIN learned_senses AS learned ON learned.text = unknown.text
    WHERE unknown.concept_key IS NULL AND learned.concept_key IS NOT NULL
)
SELECT built_in.*, 'built-in' AS source
FROM built_in
{%- if has_nlp %}
JOIN vocabulary ON vocabulary.concept_key = built_in.concept_key
ANTI JOIN replaced_categories AS replaced
    ON replaced.note_key = built_in.note_key AND replaced.category = vocabulary.category
UNION ALL
SELECT note_key, start_char, end_char, text, concept_key, {{ context }}, source
FROM nlp_mentions
{%- endif %}
