-- The emails and phones that messages took from this user's profile. A notification and its
-- deliveries end together, so each is looked for in one partition.
SELECT lower(sent.address) FROM history_notification AS notification, LATERAL (
    SELECT address, channel FROM history_delivery
    WHERE notification_id = notification.id AND ended_at = notification.ended_at
    OFFSET 0
) AS sent
WHERE notification.recipient_id = %(user)s AND notification."to" IS NULL
    AND sent.channel = ANY(%(channels)s::text[])
UNION SELECT lower(address) FROM history_delivery
WHERE recipient_id = %(user)s AND channel = ANY(%(channels)s::text[])
