-- Lock the live runs in these slots. A slot with a time has a stop or a goal then: its empty key
-- stands for every key, and it also takes the ended runs whose goal is open or whose messages may
-- still go. The outer query has no other condition, so a run that ends meanwhile is still returned.
SELECT id, sequence, version_id, recipient_id, tenant_id, key, started_at, next_start, status, step,
    waiting_since, wakes_at, sends, ended_at, reason, detail, goal_until, goal_met_at
FROM sequences_sequencerun
WHERE id = ANY(ARRAY(
    SELECT run.id
    FROM jsonb_to_recordset(%(rows)s)
        AS slot (recipient_id bigint, tenant_id text, sequence text, key text, at timestamptz),
    LATERAL (
        SELECT * FROM sequences_sequencerun
        WHERE recipient_id = slot.recipient_id AND sequence = slot.sequence AND key = slot.key
        UNION ALL
        SELECT * FROM sequences_sequencerun
        WHERE recipient_id = slot.recipient_id AND sequence = slot.sequence AND key > ''
            AND slot.key = '' AND slot.at IS NOT NULL
        OFFSET 0
    ) AS run
    WHERE run.tenant_id IS NOT DISTINCT FROM slot.tenant_id AND (
        run.status = 'waiting'
        OR run.goal_met_at IS NULL AND run.goal_until >= slot.at
        OR run.status = 'finished' AND slot.at IS NOT NULL AND (
            run.ended_at > %(recently)s OR EXISTS (
                SELECT FROM queue_notification WHERE id = ANY(ARRAY(
                    SELECT notification FROM jsonb_to_recordset(run.sends) AS send (notification uuid)
                ))
            )
        )
    )
))
ORDER BY id FOR UPDATE
