WITH emptied AS (
    DELETE FROM queue_chunk WHERE id = %(id)s AND size = cardinality(%(serials)s::bigint[])
)
UPDATE queue_chunk
SET recorded = recorded || %(serials)s::bigint[], size = size - cardinality(%(serials)s::bigint[])
WHERE id = %(id)s AND size > cardinality(%(serials)s::bigint[])
