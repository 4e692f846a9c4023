from django.db import migrations, models

SET_PRODUCERS = """
UPDATE delivery_delivery AS delivery SET producer_id = notification.producer_id
FROM delivery_notification AS notification
WHERE notification.id = delivery.notification_id AND delivery.run_id IS NULL
    AND status IN ('scheduled', 'queued', 'sending', 'unknown', 'dead')
"""
# A stream is a stretch of the index `delivery_waiting` that is in order of `due_at`. This gives a
# queue's streams, each with its earliest `due_at`, by one probe each. The pacer's lane has none.
STREAMS = """
CREATE FUNCTION delivery_streams(wanted text)
RETURNS TABLE (lane smallint, producer_id bigint, blocked_by varchar, due_at timestamptz)
LANGUAGE sql STABLE AS $$
    WITH RECURSIVE stream (lane, producer_id, blocked_by, due_at) AS (
        SELECT (-3)::smallint, 0::bigint, ''::varchar(100), NULL::timestamptz
        UNION ALL SELECT next.* FROM stream, LATERAL (
            SELECT lane, producer_id, blocked_by, due_at FROM delivery_delivery
            WHERE queue = wanted AND status IN ('scheduled', 'queued') AND lane < 3
                AND (lane, producer_id, blocked_by)
                    > (stream.lane, stream.producer_id, stream.blocked_by)
            ORDER BY lane, producer_id, blocked_by, due_at LIMIT 1
        ) AS next
    )
    SELECT * FROM stream WHERE due_at IS NOT NULL
$$
"""


class Migration(migrations.Migration):
    dependencies = [("delivery", "0007_registered_channels")]

    operations = [
        migrations.AddField(
            model_name="delivery",
            name="producer_id",
            field=models.BigIntegerField(db_default=0, default=0),
        ),
        migrations.RunSQL([SET_PRODUCERS], migrations.RunSQL.noop),
        migrations.RemoveIndex(model_name="delivery", name="delivery_blocked"),
        migrations.RemoveIndex(model_name="delivery", name="delivery_waiting"),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(
                condition=models.Q(("status__in", ("scheduled", "queued"))),
                fields=["queue", "lane", "producer_id", "blocked_by", "due_at"],
                name="delivery_waiting",
            ),
        ),
        migrations.RunSQL([STREAMS], "DROP FUNCTION delivery_streams"),
    ]
