-- Give committed entries their positions. These start from the clock, in microseconds, so that a
-- restored database does not reuse positions that an export has already passed.
WITH fresh AS (
    SELECT id, row_number() OVER (ORDER BY id) AS place
    FROM (SELECT id FROM warehouse_entry WHERE position IS NULL ORDER BY position LIMIT %(limit)s) _
)
UPDATE warehouse_entry AS entry
SET position = place + greatest(%(last)s, (extract(epoch FROM now()) * 1000000)::bigint)
FROM fresh
WHERE entry.id = fresh.id
RETURNING position
