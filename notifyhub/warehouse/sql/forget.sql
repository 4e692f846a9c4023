-- Delete these entries if retention has deleted all their events. Nearly every message ends by
-- `soon`, so later partitions hold few ids this old, and are read by range instead of id by id.
WITH entry AS MATERIALIZED (
    SELECT position, event_ids FROM warehouse_entry WHERE position = ANY(%(positions)s::bigint[])
), unfound AS MATERIALIZED (
    SELECT position, unnest(event_ids) AS id FROM entry WHERE (
        SELECT true FROM history_event
        WHERE id = ANY(entry.event_ids) AND (ended_at < %(soon)s OR ended_at = 'infinity')
        LIMIT 1
    ) IS NULL
), ended_later AS MATERIALIZED (
    SELECT id FROM history_event
    WHERE ended_at >= %(soon)s AND ended_at < 'infinity'
        AND id >= (SELECT id FROM unfound ORDER BY id LIMIT 1)
        AND id <= (SELECT id FROM unfound ORDER BY id DESC LIMIT 1)
), gone AS (
    DELETE FROM warehouse_entry WHERE position = ANY(ARRAY(
        -- A FULL JOIN is never a nested loop, however few rows the planner expects.
        SELECT position FROM unfound FULL JOIN ended_later USING (id)
        GROUP BY position HAVING count(ended_later.id) = 0
    ))
    RETURNING position
)
UPDATE warehouse_journal SET forgotten = (SELECT max(position) FROM gone)
WHERE forgotten < (SELECT max(position) FROM gone)
