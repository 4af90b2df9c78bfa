-- One row per way that an abbreviation was written and read, with its final sense.
-- Every decision that needs the whole corpus is made here, so a new note never sends an old one to be read again.
-- Stored as: table
{% set detector = settings['abbreviations.detector'] %}
WITH
{%- if detector == 'context' %}
accepted AS (
    SELECT * FROM form_counts WHERE is_detected
),
{%- else %}
decided AS MATERIALIZED (
    SELECT
        text,
        is_abbreviation(
            text, sum(n_occurrences) / (SELECT n_notes FROM corpus_counts WHERE group_name = ''), '{{ detector }}'
        ) AS is_abbreviation
    FROM form_counts
    GROUP BY text
),

accepted AS (
    SELECT form_counts.* FROM form_counts JOIN decided USING (text) WHERE is_abbreviation
),
{%- endif %}

-- For a form that only the literature lists: its sense where one clearly leads, at a lower confidence.
literature_shares AS (
    SELECT form, sense, round(0.7 * sum(CAST(weight AS BIGINT)) / sum(sum(CAST(weight AS BIGINT))) OVER (PARTITION BY form), 2) AS confidence
    FROM merged_senses
    WHERE source_rank = 4 AND form NOT IN (SELECT form FROM reader_senses)
    GROUP BY form, sense
),

literature AS (
    SELECT * FROM literature_shares
    WHERE confidence > 0.35 AND confidence >= {{ settings['abbreviations.min_confidence'] }}
),

merged AS (
    SELECT form, wording, min(sense) AS sense FROM merged_senses GROUP BY form, wording
),

worded AS (
    SELECT
        accepted.*,
        {{ macros.form_key('accepted.text') }} AS own_form,
        coalesce(chosen.form, own_form) AS form,  -- the singular, for a plural such as TMs
        coalesce(definition, chosen.sense) AS wording
    FROM accepted
    LEFT JOIN reader_senses AS chosen USING (sense_key)
)

SELECT
    worded.text,
    is_detected,
    sense_key,
    definition,
    worded.form,
    own_form,
    CAST(dense_rank() OVER (ORDER BY own_form) AS INTEGER) AS form_number,
    coalesce(merged.sense, learned.sense, literature.sense) AS sense,
    CASE WHEN merged.sense IS NULL THEN coalesce(learned.confidence, literature.confidence) END AS confidence,
    n_occurrences
FROM worded
LEFT JOIN merged USING (form, wording)
LEFT JOIN learned_senses AS learned ON learned.text = worded.text
LEFT JOIN literature ON literature.form = worded.form
