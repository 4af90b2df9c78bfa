-- As associations, within each value of the setting associations.split_by. Empty when that is not set.
-- Stored as: public view
SELECT group_name, {{ macros.association_columns() }}
FROM ranked_pairs
WHERE group_name <> ''
