-- The people whose inbox has moved past a reader's number, or who have been erased.
SELECT DISTINCT reader.recipient_id
FROM unnest(%(recipients)s::bigint[], %(afters)s::bigint[]) AS reader (recipient_id, after)
JOIN preferences_recipient AS recipient ON recipient.id = reader.recipient_id
LEFT JOIN inbox_inbox AS inbox USING (recipient_id)
WHERE inbox.seq > reader.after OR recipient.erased_id IS NOT NULL
