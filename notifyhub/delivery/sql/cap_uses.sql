-- What counts toward these people's caps. A delivery that ended unsent does not count.
SELECT use.recipient_id, use.notification_id, use.type, use.channel, use.at
FROM delivery_capuse AS use
WHERE use.recipient_id = ANY(%(recipients)s::bigint[]) AND use.at > %(since)s
    AND NOT coalesce((
        SELECT status IN ('skipped', 'failed', 'dead') AND reason <> 'outcome_unknown'
        FROM queue_delivery WHERE id = use.delivery_id
    ), (
        -- The archiver deletes such uses, but version 0.1.0 kept them.
        SELECT status IN ('skipped', 'failed') AND reason <> 'outcome_unknown'
        FROM legacy_delivery WHERE id = use.delivery_id
    ), false)
