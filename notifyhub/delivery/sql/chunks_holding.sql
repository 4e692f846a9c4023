-- OFFSET keeps the planner on the index of each chunk's first and last person. A null run
-- makes a range with no bounds.
SELECT chunk.id, place.recipient_id
FROM jsonb_to_recordset(%(rows)s) AS place (recipient_id bigint, run_id bigint, queue text),
LATERAL (
    SELECT id, queue, recipients FROM queue_chunk
    WHERE chunk_span(recipients) @> place.recipient_id
        AND int8range(run_id, run_id, '[]') && int8range(place.run_id, place.run_id, '[]')
    OFFSET 0
) AS chunk
WHERE coalesce(chunk.queue = place.queue, true) AND place.recipient_id = ANY(chunk.recipients)
