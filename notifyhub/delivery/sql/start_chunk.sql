-- Leave in a leased chunk only the deliveries that start now. Returns no row if the lease is gone.
WITH started AS (
    UPDATE queue_chunk
    SET started_at = %(now)s, started = %(started)s, size = %(size)s, recipients = %(recipients)s
    WHERE id = %(id)s AND state = 'leased' AND %(size)s > 0
    RETURNING id
), emptied AS (
    DELETE FROM queue_chunk WHERE id = %(id)s AND state = 'leased' AND %(size)s = 0
    RETURNING id
)
SELECT id FROM started UNION ALL SELECT id FROM emptied
