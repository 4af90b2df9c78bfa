-- One row per note and group, with the case that the note belongs to and whether it counts.
-- The group '' is the whole corpus; the setting associations.split_by adds the others.
-- Stored as: table
{% macro has_type(words) -%}
    (FALSE{% for word in words %} OR contains(type_words, {{ (' ' ~ word | lower ~ ' ') | literal }}){% endfor %})
{%- endmacro %}
{% set unit = settings['cases.unit'] %}
{% set split_by = settings['associations.split_by'] %}
WITH typed AS (
    SELECT *, ' ' || translate(lower(coalesce(note_type, '')), '_/-,:()', '       ') || ' ' AS type_words
    FROM note_index
),

summarised_encounters AS (
    SELECT DISTINCT coalesce(patient_id, '') AS patient_id, encounter_id
    FROM typed
    WHERE encounter_id IS NOT NULL AND {{ has_type(settings['notes.summary_types']) }}
),

judged AS (
    SELECT
        typed.*,
        summarised.encounter_id IS NOT NULL
            AND {{ has_type(settings['notes.course_types']) }}
            AND NOT {{ has_type(settings['notes.summary_types']) }} AS is_course_note,
        coalesce(
            TRUE
            {%- if settings['notes.types'] %}
            AND {{ macros.is_one_of('lower(trim(note_type))', settings['notes.types'] | map('lower') | list) }}
            {%- endif %}
            {%- if settings['notes.from'] %} AND note_date >= CAST({{ settings['notes.from'] | literal }} AS DATE){% endif %}
            {%- if settings['notes.to'] %} AND note_date <= CAST({{ settings['notes.to'] | literal }} AS DATE){% endif %},
            FALSE
        ) AS is_chosen,
        {% if unit == 'patient' %}typed.patient_id{% else %}CAST(NULL AS VARCHAR){% endif %} AS case_patient,
        {% if unit == 'note' %}CAST(NULL AS VARCHAR){% else %}typed.encounter_id{% endif %} AS case_encounter
    FROM typed
    LEFT JOIN summarised_encounters AS summarised
        ON summarised.patient_id = coalesce(typed.patient_id, '') AND summarised.encounter_id = typed.encounter_id
),

repeated_texts AS (
    SELECT text_hash FROM note_index GROUP BY text_hash HAVING count(*) > 1
),

-- Identical text counts once within a patient, and once among all notes that name no patient.
copies AS (
    SELECT note_key
    FROM (
        SELECT
            note_key,
            row_number() OVER (
                PARTITION BY text_hash, patient_id ORDER BY is_course_note, note_date NULLS LAST, note_id
            ) AS copy_number
        FROM judged
        SEMI JOIN repeated_texts USING (text_hash)
        WHERE is_chosen
    ) AS numbered
    WHERE copy_number > 1
),

placed AS (
    SELECT
        judged.*,
        copies.note_key IS NOT NULL AS is_copy,
        coalesce(case_patient, case_encounter, note_id) AS case_label,
        CASE WHEN case_patient IS NOT NULL THEN 2 WHEN case_encounter IS NOT NULL THEN 1 ELSE 0 END AS case_kind
    FROM judged
    LEFT JOIN copies ON copies.note_key = judged.note_key
),

-- Visit numbers may start again with each patient, so the patient is part of what makes a case.
case_keys AS (
    SELECT case_kind, case_label, coalesce(patient_id, '') AS patient_id, min(note_key) AS case_key
    FROM placed
    WHERE case_kind > 0
    GROUP BY case_kind, case_label, coalesce(patient_id, '')
),

keyed AS (
    SELECT placed.*, coalesce(case_keys.case_key, placed.note_key) AS case_key
    FROM placed
    LEFT JOIN case_keys
        ON case_keys.case_kind = placed.case_kind
        AND case_keys.case_label = placed.case_label
        AND case_keys.patient_id = coalesce(placed.patient_id, '')
),

grouped AS (
    SELECT '' AS group_name, keyed.* FROM keyed
    {%- if split_by %}
    {%- set value = {'year': 'year(note_date)', 'month': 'substring(CAST(note_date AS VARCHAR), 1, 7)'}.get(split_by, split_by) %}
    UNION ALL
    SELECT coalesce(nullif(trim(CAST({{ value }} AS VARCHAR)), ''), '(none)'), keyed.* FROM keyed
    {%- endif %}
),

repeat_patients AS (
    SELECT patient_id, min(case_key) AS patient_key
    FROM keyed
    WHERE patient_id IS NOT NULL
    GROUP BY patient_id
    HAVING min(case_key) < max(case_key)
)

SELECT
    group_name,
    note_key,
    case_key,
    case_label,
    repeat_patients.patient_key AS repeat_patient_key,  -- NULL unless the patient has several cases
    is_chosen,
    is_copy,
    is_course_note
FROM grouped
LEFT JOIN repeat_patients ON repeat_patients.patient_id = grouped.patient_id
