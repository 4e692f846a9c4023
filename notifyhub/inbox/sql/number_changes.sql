-- Give each changed message the next number of its inbox, which the caller has locked.
WITH changed AS (
    SELECT id, inbox_id, row_number() OVER (PARTITION BY inbox_id ORDER BY seq) AS place
    FROM inbox_message WHERE id = ANY(%(ids)s::uuid[])
), advanced AS (
    UPDATE inbox_inbox AS inbox SET seq = inbox.seq + total.count
    FROM (SELECT inbox_id, count(*) FROM changed GROUP BY inbox_id) AS total
    WHERE inbox.id = total.inbox_id
    RETURNING total.inbox_id, inbox.seq - total.count AS before
)
UPDATE inbox_message AS message SET changed_seq = advanced.before + changed.place
FROM changed JOIN advanced USING (inbox_id)
WHERE message.id = changed.id
