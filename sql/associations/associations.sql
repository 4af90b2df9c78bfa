-- One row per pair of concepts that co-occur, with its statistics. is_selected marks the knowledge base.
-- Stored as: public view
SELECT {{ macros.association_columns() }}
FROM ranked_pairs
WHERE group_name = ''
