SELECT entry.key, due.count, due.since
FROM catalog_entry AS entry,
LATERAL (
    SELECT count(*), min(wakes_at) AS since FROM (
        SELECT wakes_at FROM sequences_sequencerun
        WHERE sequence = entry.key AND status = 'waiting' AND wakes_at <= %(now)s
        ORDER BY wakes_at LIMIT %(most)s
    ) AS run
) AS due
WHERE entry.section = 'sequence' AND due.count > 0
    AND NOT EXISTS (SELECT FROM sequences_sequencepause WHERE sequence = entry.key)
