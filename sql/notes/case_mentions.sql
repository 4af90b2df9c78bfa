-- One row per mention and group, with everything that the filters ask about.
-- Stored as: view
SELECT
    group_name,
    note_key,
    case_key,
    repeat_patient_key,
    start_char,
    end_char,
    concept_key,
    is_chosen,
    is_copy,
    {%- for flag in flags %}
    coalesce(is_{{ flag }}, FALSE) AS is_{{ flag }},
    {%- endfor %}
    is_course_note OR coalesce(section = 'hospital_course', FALSE) AS is_hospital_course
FROM keyed_mentions
JOIN note_cases USING (note_key)
