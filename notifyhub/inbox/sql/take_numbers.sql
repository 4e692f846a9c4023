-- Make or lock each inbox, in id order, and take its next numbers. Returns each inbox's previous
-- number.
WITH wanted AS (
    SELECT * FROM unnest(%(inboxes)s::bigint[], %(counts)s::int[]) AS wanted (inbox_id, count)
), taken AS (
    INSERT INTO inbox_inbox AS inbox (id, seq)
    SELECT * FROM wanted ORDER BY inbox_id
    ON CONFLICT (id) DO UPDATE SET seq = inbox.seq + excluded.seq
    RETURNING id AS inbox_id, seq
)
SELECT inbox_id, seq - count FROM taken JOIN wanted USING (inbox_id)
