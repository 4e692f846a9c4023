-- Up to `most` deliveries to each of these addresses that were for another user, or for no user.
-- OFFSET keeps the planner on the index of addresses, which has no statistics.
SELECT given.address, found.id FROM unnest(%(addresses)s::text[]) AS given (address), LATERAL (
    SELECT id FROM (
        SELECT id, notification_id, recipient_id, ended_at FROM history_delivery
        WHERE is_contact AND channel = ANY(%(channels)s::text[]) AND lower(address) = given.address
        OFFSET 0
    ) AS sent
    WHERE %(user)s IS DISTINCT FROM coalesce(sent.recipient_id, (
        SELECT recipient_id FROM history_notification
        WHERE id = sent.notification_id AND ended_at = sent.ended_at
    ))
    LIMIT %(most)s
) AS found
