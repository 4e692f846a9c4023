-- Which of the given addresses were sent to for another user, or for no user. Each search stops at
-- its first match. OFFSET keeps the planner on the index of addresses, which has no statistics.
SELECT given.address FROM unnest(%(addresses)s::text[]) AS given (address), LATERAL (
    SELECT FROM (
        SELECT notification_id, recipient_id, ended_at FROM history_delivery
        WHERE is_contact AND channel = ANY(%(channels)s::text[]) AND lower(address) = given.address
        OFFSET 0
    ) AS sent
    WHERE %(user)s IS DISTINCT FROM coalesce(sent.recipient_id, (
        SELECT recipient_id FROM history_notification
        WHERE id = sent.notification_id AND ended_at = sent.ended_at
    ))
    LIMIT 1
) AS found
