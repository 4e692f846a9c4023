-- Which of the given addresses were ever sent to. Each search stops at its first match.
SELECT given.address FROM unnest(%(addresses)s::text[]) AS given (address), LATERAL (
    SELECT FROM history_delivery
    WHERE is_contact AND channel = ANY(%(channels)s::text[]) AND lower(address) = given.address
    LIMIT 1
) AS found
