-- One row per concept and fate of its mentions: the first filter that removed them, or 'counted'.
-- Stored as: public table
SELECT
    coalesce(counted.concept_id, mentioned.concept_id) AS concept_id,
    coalesce(counted.category, mentioned.category) AS category,
    CASE
        WHEN NOT is_chosen THEN 'note_type_or_date'
        WHEN is_copy THEN 'copy'
        {%- for name in filters if default_filter[name] %}
        WHEN is_{{ name }} THEN '{{ name }}'
        {%- endfor %}
        WHEN counted_key IS NULL THEN 'vague'
        ELSE 'counted'
    END AS fate,
    CAST(sum(n_mentions) AS BIGINT) AS n_mentions
FROM mention_counts
JOIN concept_rollups USING (concept_key)
JOIN all_concepts AS mentioned USING (concept_key)
LEFT JOIN all_concepts AS counted ON counted.concept_key = counted_key
GROUP BY ALL
ORDER BY ALL
