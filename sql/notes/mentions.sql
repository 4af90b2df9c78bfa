-- One row per concept in a note, with its context. Patient data.
-- Stored as: public view
SELECT
    note_id,
    start_char,
    end_char,
    text,
    concept_id,
    category,
    section,
    {%- for flag in flags %}
    is_{{ flag }},
    {%- endfor %}
    cue,
    source
FROM keyed_mentions
JOIN note_index USING (note_key)
JOIN all_concepts USING (concept_key)
