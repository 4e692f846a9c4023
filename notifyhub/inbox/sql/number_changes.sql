-- Give each changed message the next number of its inbox, which the caller has locked.
WITH changed AS (
    SELECT id, recipient_id, row_number() OVER (PARTITION BY recipient_id ORDER BY seq) AS place
    FROM inbox_message WHERE id = ANY(%(ids)s::uuid[])
), advanced AS (
    UPDATE inbox_inbox AS inbox SET seq = inbox.seq + total.count
    FROM (SELECT recipient_id, count(*) FROM changed GROUP BY recipient_id) AS total
    WHERE inbox.recipient_id = total.recipient_id
    RETURNING inbox.recipient_id, inbox.seq - total.count AS before
)
UPDATE inbox_message AS message SET changed_seq = advanced.before + changed.place
FROM changed JOIN advanced USING (recipient_id)
WHERE message.id = changed.id
