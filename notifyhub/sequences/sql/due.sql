-- The sequences that have a due run and are not paused, each with when its oldest fell due.
SELECT entry.key, first.wakes_at
FROM catalog_entry AS entry,
LATERAL (
    SELECT wakes_at FROM sequences_sequencerun WHERE sequence = entry.key AND status = 'waiting'
    ORDER BY wakes_at LIMIT 1
) AS first
WHERE entry.section = 'sequence' AND first.wakes_at <= %(now)s
    AND NOT EXISTS (SELECT FROM sequences_sequencepause WHERE sequence = entry.key)
