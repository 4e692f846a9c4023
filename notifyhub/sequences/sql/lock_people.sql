-- Lock each person's row, making it if need be. A refused update locks the row but writes nothing.
INSERT INTO sequences_personlock (recipient_id)
SELECT id FROM preferences_recipient WHERE external_id = ANY(%(user_ids)s) ORDER BY id
ON CONFLICT (recipient_id) DO UPDATE SET recipient_id = excluded.recipient_id WHERE false
