-- One row per selected pair of a disease and a symptom.
-- Stored as: public table
{{ macros.knowledge_table('symptom') }}
