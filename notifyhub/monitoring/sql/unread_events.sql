-- The ids in a stretch of the journal, less those that `Progress` says are not to be counted.
SELECT event_id FROM warehouse_entry, unnest(event_ids) AS event_id
WHERE position > %(after)s AND position <= %(through)s
    AND (position > %(start_position)s OR event_id >= %(start_event)s)
