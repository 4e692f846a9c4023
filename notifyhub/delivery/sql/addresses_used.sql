-- Which of the given addresses were ever sent to, by one index probe each. PostgreSQL has no
-- statistics for that index, and given them all at once would read the whole table.
SELECT given.address FROM unnest(%(addresses)s::text[]) AS given (address)
WHERE given.address = (
    SELECT lower(address) FROM queue_delivery
    WHERE channel = ANY(%(channels)s::text[]) AND lower(address) >= given.address
    ORDER BY lower(address) LIMIT 1
)
