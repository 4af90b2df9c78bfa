-- One row per pair where one concept only says again what the other does: febrile seizure and seizure.
-- Stored as: table
WITH pairs AS (
    SELECT DISTINCT subject_key, object_key FROM pair_counts WHERE is_subject
),

named AS (
    SELECT
        pairs.*,
        subjects.name_key AS subject_name,
        objects.name_key AS object_name,
        subjects.category = objects.category AS is_same_category
    FROM pairs
    JOIN all_concepts AS subjects ON subjects.concept_key = subject_key
    JOIN all_concepts AS objects ON objects.concept_key = object_key
    WHERE (subjects.category = 'drug') = (objects.category = 'drug')
)

SELECT subject_key, object_key
FROM named
WHERE contains(subject_name, object_name) OR contains(object_name, subject_name)
UNION
-- Within a category only: some hierarchies file a disease under its symptom, as migraine under headache.
SELECT subject_key, object_key
FROM named
JOIN (
    SELECT concept_key AS subject_key, parent_key AS object_key FROM concept_parents
    UNION ALL
    SELECT parent_key, concept_key FROM concept_parents
) USING (subject_key, object_key)
WHERE is_same_category
