-- One row per pair where one concept only says again what the other does: febrile seizure and seizure.
-- Stored as: table
WITH pairs AS (
    SELECT DISTINCT subject_key, object_key FROM pair_counts WHERE is_subject
),

named AS (
    SELECT pairs.*, subjects.name_key AS subject_name, objects.name_key AS object_name
    FROM pairs
    JOIN all_concepts AS subjects ON subjects.concept_key = subject_key
    JOIN all_concepts AS objects ON objects.concept_key = object_key
    WHERE (subjects.category = 'drug') = (objects.category = 'drug')
)

SELECT subject_key, object_key
FROM named
WHERE contains(subject_name, object_name) OR contains(object_name, subject_name)
UNION
SELECT subject_key, object_key
FROM named
JOIN concept_parents ON concept_key = subject_key AND parent_key = object_key
UNION
SELECT subject_key, object_key
FROM named
JOIN concept_parents ON concept_key = object_key AND parent_key = subject_key
