SELECT id, version_id, recipient_id, tenant_id, producer_id, data, secrets, next_start, status,
    step, waiting_since, wakes_at, sends, ended_at, reason, detail, goal_met_at
FROM sequences_sequencerun
WHERE sequence = %(sequence)s::text AND status = 'waiting' AND wakes_at <= %(now)s
    AND NOT EXISTS (SELECT FROM sequences_sequencepause WHERE sequence = %(sequence)s::text)
ORDER BY wakes_at LIMIT %(limit)s
FOR UPDATE SKIP LOCKED
