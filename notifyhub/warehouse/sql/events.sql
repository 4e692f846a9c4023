-- The events of a stretch of the journal, wherever they are stored now. The stretch's `since` keeps
-- partitions out of the plan, and each day's keeps a late receipt from widening the others' search.
SELECT event.* FROM (
    SELECT date_bin('1 day', coalesce(since, '-infinity'), 'epoch') AS since, array_agg(id) AS ids
    FROM (
        SELECT since, unnest(event_ids) AS id FROM warehouse_entry
        WHERE position > %(after)s AND position <= %(through)s AND {entries}
    ) AS noted
    GROUP BY 1
) AS day, LATERAL (
    SELECT * FROM history_event
    WHERE id = ANY(day.ids) AND ended_at >= day.since AND ended_at >= %(since)s
    OFFSET 0
) AS event
