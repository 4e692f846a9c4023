-- A campaign's notifications store no content.
SELECT id FROM {store}_notification WHERE id = ANY(%(ids)s::uuid[]) AND run_id IS NULL
