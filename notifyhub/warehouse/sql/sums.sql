-- The events of compact records in a stretch of the journal, as their trigger counted them.
SELECT sums.* FROM warehouse_entry AS entry, jsonb_to_recordset(entry.sums) AS sums (
    at timestamptz, due_at timestamptz, run_id bigint, channel text, provider text, status text,
    reason text, result text, code text, count bigint
)
WHERE position > %(after)s AND position <= %(through)s AND entry.sums IS NOT NULL
