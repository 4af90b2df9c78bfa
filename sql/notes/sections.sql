-- One row per section of a note, from its header to its last word. Text before the first header has none.
-- Stored as: public view
SELECT note_id, start_char, end_char, section
FROM read_sections
JOIN note_index USING (note_key)
