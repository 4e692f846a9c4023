-- A run's deliveries are a range of ids.
SELECT id FROM json_to_recordset(%(rows)s) AS run (id bigint, first uuid, last uuid)
WHERE (SELECT true FROM queue_chunk WHERE run_id = run.id LIMIT 1) IS NULL AND (
    SELECT true FROM history_delivery
    WHERE id BETWEEN run.first AND run.last AND ended_at >= %(since)s
        AND (updated_at >= %(since)s OR status = ANY(%(unsettled)s::text[]))
    LIMIT 1
) IS NULL
