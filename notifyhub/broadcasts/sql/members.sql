-- A stretch of the list as it was at acceptance. OFFSET keeps the planner on the index by list.
SELECT ARRAY(
    SELECT recipient_id FROM (
        SELECT id, recipient_id FROM campaigns_listmember
        WHERE list_id = %(list)s AND (list_id, recipient_id) > (%(list)s, %(after)s)
        ORDER BY list_id, recipient_id OFFSET 0
    ) AS member
    WHERE id <= %(last_id)s LIMIT %(most)s
)
