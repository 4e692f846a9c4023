-- Delete these entries if retention has deleted all their events.
WITH gone AS (
    DELETE FROM warehouse_entry AS entry
    WHERE position = ANY(%(positions)s::bigint[])
        AND (SELECT id FROM queue_event WHERE id = ANY(entry.event_ids) LIMIT 1) IS NULL
    RETURNING position
)
UPDATE warehouse_journal SET forgotten = (SELECT max(position) FROM gone)
WHERE forgotten < (SELECT max(position) FROM gone)
