-- Returns how many were inserted. Each partition has its own unique index on the key.
WITH inserted AS (
    {insert} ON CONFLICT DO NOTHING RETURNING id
), contents AS (
    INSERT INTO log_content (ended_at, id, value)
    SELECT %(at)s, id, value FROM jsonb_to_recordset(%(contents)s) AS content (id uuid, value jsonb)
)
SELECT count(*) FROM inserted
