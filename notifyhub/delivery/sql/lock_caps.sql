-- Make or lock each person's row, in id order. The false condition locks without writing.
INSERT INTO delivery_caplock (recipient_id)
SELECT unnest(%(recipients)s::bigint[]) ORDER BY 1
ON CONFLICT (recipient_id) DO UPDATE SET recipient_id = excluded.recipient_id WHERE false
