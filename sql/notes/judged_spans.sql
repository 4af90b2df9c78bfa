-- One row per span of loaded NLP output that leaves a flag or the section unsaid, with what our rules say.
-- Stored as: table
WITH spans AS (
    SELECT DISTINCT note_id, start_char, end_char
    FROM loaded_mentions
    WHERE start_char IS NOT NULL
        AND end_char IS NOT NULL
        AND (section IS NULL{% for flag in flags %} OR is_{{ flag }} IS NULL{% endfor %})
),

per_note AS (
    SELECT note_id, array_agg(struct_pack(start_char := start_char, end_char := end_char)) AS spans
    FROM spans
    GROUP BY note_id
),

judged AS (
    SELECT note_id, unnest(judge_spans(notes.text, per_note.spans)) AS span
    FROM notes
    JOIN per_note USING (note_id)
)

SELECT
    note_id,
    span.start_char,
    span.end_char,
    span.text,
    span.section,
    {% for flag in flags %}span.is_{{ flag }}, {% endfor %}
    span.cue
FROM judged
