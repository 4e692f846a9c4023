INSERT INTO delivery_capuse (delivery_id, notification_id, recipient_id, type, channel, at)
SELECT *, %(now)s FROM jsonb_to_recordset(%(rows)s) AS use (
    delivery_id uuid, notification_id uuid, recipient_id bigint, type text, channel text
)
ON CONFLICT (delivery_id) DO UPDATE SET at = excluded.at
