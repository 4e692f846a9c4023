-- A run's people who are in chunks, from the highest id below `below`. It reads one range of ids at
-- a time, on the index of each chunk's first and last person, and stops when it has enough.
SELECT found.person
FROM generate_series(
    least(%(below)s::bigint, (SELECT max(id) + 1 FROM preferences_recipient)), 1, -20000
) AS top, LATERAL (
    SELECT DISTINCT person
    FROM (
        SELECT run_id, state, status, recipients FROM queue_chunk
        WHERE chunk_span(recipients) && int8range(top - 20000, top)
        OFFSET 0
    ) AS chunk, unnest(recipients) AS person
    WHERE run_id = %(run)s AND person >= top - 20000 AND person < top
        AND %(status)s IN ('', CASE WHEN state = 'leased' THEN 'sending' ELSE status END)
    ORDER BY person DESC LIMIT %(most)s
) AS found
WHERE EXISTS (SELECT FROM queue_chunk WHERE run_id = %(run)s)
LIMIT %(most)s
