-- One row per selected pair of a disease and a drug.
-- Stored as: public table
{{ macros.knowledge_table('drug') }}
