-- One row per note and category for which loaded NLP output replaces the built-in extractor.
-- A source covers the categories that it has a mention of in any note.
-- Stored as: table
{% set replace = settings['nlp.replace'] %}
WITH covered AS (
    {%- if replace == 'note' %}
    SELECT DISTINCT source, category FROM loaded_documents CROSS JOIN (SELECT DISTINCT category FROM vocabulary) AS every
    {%- else %}
    SELECT DISTINCT source, category FROM nlp_mentions WHERE {{ (replace == 'categories') | literal }}
    {%- endif %}
)
SELECT DISTINCT note_key, category
FROM loaded_documents
JOIN note_index USING (note_id)
JOIN covered USING (source)
