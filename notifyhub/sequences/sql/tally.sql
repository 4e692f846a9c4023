INSERT INTO sequences_runtally AS tally (version_id, name, shard, count)
SELECT version_id, name, mod(pg_backend_pid(), 32), count
FROM jsonb_to_recordset(%(rows)s) AS added (version_id bigint, name text, count bigint)
ORDER BY version_id, name
ON CONFLICT (version_id, name, shard) DO UPDATE SET count = tally.count + excluded.count
