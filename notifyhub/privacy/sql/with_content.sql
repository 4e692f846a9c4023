-- A campaign's notifications store no content.
SELECT id FROM {store}_notification WHERE id = ANY(%(ids)s::uuid[])
    AND (run_id IS NULL OR (SELECT campaign_id FROM delivery_run WHERE id = run_id) IS NULL)
