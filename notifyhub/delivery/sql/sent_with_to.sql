-- The newest notifications whose `to` gave one of these addresses. OFFSET keeps the planner on the
-- index of addresses, for which it has no statistics.
SELECT DISTINCT sent.notification_id
FROM unnest(%(addresses)s::text[]) AS given (address), LATERAL (
    SELECT notification_id, run_id, ended_at FROM history_delivery
    WHERE is_contact AND lower(address) = given.address
    OFFSET 0
) AS sent
WHERE sent.run_id IS NULL AND sent.notification_id < %(before)s AND (
    SELECT "to" IS NOT NULL FROM history_notification
    WHERE id = sent.notification_id AND ended_at = sent.ended_at
)
ORDER BY sent.notification_id DESC LIMIT %(most)s
