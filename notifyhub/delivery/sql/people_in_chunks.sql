-- A run's people who are in chunks, with ids from `low` up to but not including `high`. `sign` is 1
-- for ascending order and -1 for descending. It reads one window of ids at a time, on the index of
-- each chunk's first and last person, and stops when it has enough.
WITH wanted AS MATERIALIZED (
    SELECT %(low)s::bigint AS low, least(%(high)s::bigint, max(id) + 1) - 1 AS top
    FROM preferences_recipient
    HAVING EXISTS (SELECT FROM queue_chunk WHERE run_id = %(run)s)
)
SELECT found.person
FROM wanted, generate_series(
    CASE %(sign)s WHEN 1 THEN low ELSE top END, CASE %(sign)s WHEN 1 THEN top ELSE low END,
    %(sign)s * 20000
) AS near, LATERAL (
    SELECT int8range(
        greatest(low, least(near, near + %(sign)s * 19999)),
        least(top, greatest(near, near + %(sign)s * 19999)), '[]'
    ) AS ids
) AS part, LATERAL (
    SELECT DISTINCT person, person * %(sign)s AS rank
    FROM (
        SELECT run_id, state, status, recipients FROM queue_chunk
        WHERE chunk_span(recipients) && part.ids
        OFFSET 0
    ) AS chunk, unnest(recipients) AS person
    WHERE run_id = %(run)s AND part.ids @> person
        AND %(status)s IN ('', CASE WHEN state = 'leased' THEN 'sending' ELSE status END)
    ORDER BY rank LIMIT %(most)s
) AS found
LIMIT %(most)s
