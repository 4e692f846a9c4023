-- The positions of those who are not in their list, or have joined it since. A list that is being
-- deleted has no name.
SELECT position FROM unnest(%(people)s::bigint[], %(lists)s::bigint[], %(last_ids)s::bigint[])
    WITH ORDINALITY AS given (person, list, last_id, position)
WHERE coalesce(last_id < (
    SELECT id FROM campaigns_listmember WHERE list_id = list AND recipient_id = person
), true) OR list NOT IN (
    SELECT id FROM campaigns_recipientlist WHERE id = ANY(%(lists)s::bigint[]) AND name IS NOT NULL
)
