-- Count the events of compact records by minute, by what they say and by their bucket of latency.
SELECT date_bin('1 minute', at, 'epoch'), CASE WHEN result = '' THEN 'decision' ELSE 'attempt' END,
    provider, result, code, status, reason, sum(count)::bigint,
    width_bucket(seconds, %(buckets)s::float8[]), sum(count * seconds * 1000)::bigint
FROM ({sums}) AS sums, LATERAL (
    SELECT greatest(extract(epoch FROM at - greatest(
        due_at, (SELECT started_at FROM delivery_run WHERE id = run_id)
    )), 0)::float8
    OFFSET 0
) AS latency (seconds)
WHERE at >= %(start_at)s
GROUP BY 1, 2, 3, 4, 5, 6, 7, 9
