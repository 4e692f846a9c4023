SELECT id, external_id, timezone FROM preferences_recipient
WHERE {by} = ANY(%(values)s) AND external_id IS NOT NULL
