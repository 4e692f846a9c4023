-- Make or lock each inbox, in id order, and take its next numbers. Returns each inbox's previous
-- number.
WITH wanted AS (
    SELECT * FROM unnest(%(recipients)s::bigint[], %(counts)s::int[]) AS wanted (recipient_id, count)
), taken AS (
    INSERT INTO inbox_inbox AS inbox (recipient_id, seq)
    SELECT * FROM wanted ORDER BY recipient_id
    ON CONFLICT (recipient_id) DO UPDATE SET seq = inbox.seq + excluded.seq
    RETURNING recipient_id, seq
)
SELECT recipient_id, seq - count FROM taken JOIN wanted USING (recipient_id)
