-- As `delivery_streams`, for the chunks of broadcasts that workers can claim.
CREATE FUNCTION broadcast_streams(wanted text)
RETURNS TABLE (producer_id bigint, tier smallint, blocked_by varchar, due_at timestamptz)
LANGUAGE sql STABLE AS $$
    WITH RECURSIVE stream (producer_id, tier, blocked_by, due_at) AS (
        SELECT 0::bigint, 0::smallint, ''::varchar(120), NULL::timestamptz
        UNION ALL SELECT next.* FROM stream, LATERAL (
            SELECT producer_id, tier, blocked_by, due_at FROM queue_chunk
            WHERE queue = wanted AND state = 'released' AND producer_id > 0
                AND (producer_id, tier, blocked_by)
                    > (stream.producer_id, stream.tier, stream.blocked_by)
            ORDER BY producer_id, tier, blocked_by, due_at LIMIT 1
        ) AS next
    )
    SELECT * FROM stream WHERE due_at IS NOT NULL
$$;
