WITH sent AS (
    -- Empty, not null: null content would be rendered again from data that is gone.
    UPDATE {store}_delivery SET content = jsonb_build_object(), body_hash = NULL
    WHERE notification_id = ANY(%(ids)s::uuid[]) AND template_version_id IS NOT NULL
)
UPDATE {store}_notification
SET data = jsonb_build_object(), secrets = jsonb_build_object(), secrets_check_at = NULL,
    attachment_bytes = NULL
WHERE id = ANY(%(ids)s::uuid[])
