-- A stream is a stretch of an index that is in order of `due_at`. These functions give each stream
-- with its earliest `due_at`, by one probe each.

-- Those of a queue that workers can claim.
CREATE FUNCTION delivery_streams(wanted text)
RETURNS TABLE (lane smallint, producer_id bigint, blocked_by varchar, due_at timestamptz)
LANGUAGE sql STABLE AS $$
    WITH RECURSIVE stream (lane, producer_id, blocked_by, due_at) AS (
        SELECT (-3)::smallint, 0::bigint, ''::varchar(120), NULL::timestamptz
        UNION ALL SELECT next.* FROM stream, LATERAL (
            SELECT lane, producer_id, blocked_by, due_at FROM queue_delivery
            WHERE queue = wanted AND status IN ('scheduled', 'queued') AND lane < 3
                AND (lane, producer_id, blocked_by)
                    > (stream.lane, stream.producer_id, stream.blocked_by)
            ORDER BY lane, producer_id, blocked_by, due_at LIMIT 1
        ) AS next
    )
    SELECT * FROM stream WHERE due_at IS NOT NULL
$$;

-- Those of a run that wait for the pacer, as rows or in chunks.
CREATE FUNCTION paced_streams(wanted bigint)
RETURNS TABLE (queue varchar, region varchar, blocked_by varchar, due_at timestamptz)
LANGUAGE sql STABLE AS $$
    WITH RECURSIVE start AS (
        SELECT ''::varchar(20) AS queue, ''::varchar(100) AS region, ''::varchar(120) AS blocked_by,
            NULL::timestamptz AS due_at
    ), of_rows AS (
        SELECT * FROM start
        UNION ALL SELECT next.* FROM of_rows AS stream, LATERAL (
            SELECT queue, region, blocked_by, due_at FROM queue_delivery
            WHERE run_id = wanted AND lane = 3
                AND status IN ('scheduled', 'queued', 'sending', 'unknown')
                AND (queue, region, blocked_by) > (stream.queue, stream.region, stream.blocked_by)
            ORDER BY queue, region, blocked_by, due_at LIMIT 1
        ) AS next
    ), of_chunks AS (
        SELECT * FROM start
        UNION ALL SELECT next.* FROM of_chunks AS stream, LATERAL (
            SELECT queue, region, blocked_by, due_at FROM queue_chunk
            WHERE run_id = wanted AND state = 'waiting'
                AND (queue, region, blocked_by) > (stream.queue, stream.region, stream.blocked_by)
            ORDER BY queue, region, blocked_by, due_at LIMIT 1
        ) AS next
    )
    SELECT queue, region, blocked_by, min(due_at)
    FROM (SELECT * FROM of_rows UNION ALL SELECT * FROM of_chunks) AS streams
    WHERE due_at IS NOT NULL
    GROUP BY queue, region, blocked_by
$$;
