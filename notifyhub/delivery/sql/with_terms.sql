-- The newest notifications with each searchable value, however many share it. The order is one
-- that only the index on both columns gives.
SELECT found.notification_id
FROM unnest(%(hashes)s::uuid[]) AS given (value_hash), LATERAL (
    SELECT notification_id FROM delivery_searchterm
    WHERE value_hash BETWEEN given.value_hash AND given.value_hash
    ORDER BY value_hash DESC, notification_id DESC LIMIT %(most)s
) AS found
