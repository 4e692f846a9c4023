-- How many deliveries each producer has due, counting no further than `most` for each. Those that
-- a campaign's pacer still holds are no backlog: they wait their turn.
WITH stream AS MATERIALIZED (
    SELECT name, streams.*
    FROM unnest(%(queues)s::text[]) AS queues (name), delivery_streams(name) AS streams
    WHERE due_at <= %(now)s
)
SELECT producer_id, (
    SELECT count(*) FROM (
        SELECT FROM stream, LATERAL (
            SELECT FROM queue_delivery
            WHERE queue = stream.name AND lane = stream.lane AND producer_id = stream.producer_id
                AND blocked_by = stream.blocked_by
                AND status IN ('scheduled', 'queued') AND due_at <= %(now)s
            ORDER BY due_at LIMIT %(most)s
        ) AS due
        WHERE stream.producer_id = producers.producer_id
        LIMIT %(most)s
    ) AS backlog
)
FROM (SELECT DISTINCT producer_id FROM stream) AS producers
