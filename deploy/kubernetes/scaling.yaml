# KEDA scales on PostgreSQL, since Redis holds only a few wake-ups however much is waiting.
# `size` is what is due, for each replica; `age` is the seconds that the oldest has been due.
# The index of waiting deliveries is read by stream. Lanes below 0 wait for a provider, not a worker.
# A running campaign's chunks, and its rows in lane 3, count towards `size` unless they are stalled.
# So do a broadcast's chunks, which have a producer. They keep their run's due time, so they do not
# count towards `age`.
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: postgres
spec:
  secretTargetRef:
    - { parameter: connection, name: keda, key: connection }
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: push-high
  labels: { priority: high }
spec:
  scaleTargetRef: { name: push-high }
  minReplicaCount: 2
  maxReplicaCount: 10
  triggers:
    - type: postgresql
      name: size
      authenticationRef: { name: postgres }
      metadata:
        targetQueryValue: "500"
        query: >-
          SELECT least(coalesce(sum(size), 0), 5000)::int FROM (SELECT 1 AS size
          FROM delivery_streams('push.high') AS stream, LATERAL (SELECT FROM queue_delivery
          WHERE queue = 'push.high' AND lane = stream.lane AND producer_id = stream.producer_id
          AND blocked_by = stream.blocked_by AND status IN ('scheduled', 'queued')
          AND due_at <= now() ORDER BY due_at LIMIT 5000) AS due WHERE stream.lane >= 0
          UNION ALL SELECT size FROM queue_chunk WHERE queue = 'push.high' AND state = 'released'
          AND producer_id > 0 AND blocked_by = '' AND due_at <= now()
          LIMIT 5000) AS backlog
    - type: postgresql
      name: age
      metricType: Value
      authenticationRef: { name: postgres }
      metadata:
        targetQueryValue: "2"
        query: >-
          SELECT coalesce(extract(epoch FROM now() - min(due_at)), 0)::int
          FROM delivery_streams('push.high') WHERE lane >= 0 AND due_at <= now()
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: email-high
  labels: { priority: high }
spec:
  scaleTargetRef: { name: email-high }
  minReplicaCount: 2
  maxReplicaCount: 10
  triggers:
    - type: postgresql
      name: size
      authenticationRef: { name: postgres }
      metadata:
        targetQueryValue: "500"
        query: >-
          SELECT least(coalesce(sum(size), 0), 5000)::int FROM (SELECT 1 AS size
          FROM delivery_streams('email.high') AS stream, LATERAL (SELECT FROM queue_delivery
          WHERE queue = 'email.high' AND lane = stream.lane AND producer_id = stream.producer_id
          AND blocked_by = stream.blocked_by AND status IN ('scheduled', 'queued')
          AND due_at <= now() ORDER BY due_at LIMIT 5000) AS due WHERE stream.lane >= 0
          UNION ALL SELECT size FROM queue_chunk WHERE queue = 'email.high' AND state = 'released'
          AND producer_id > 0 AND blocked_by = '' AND due_at <= now()
          LIMIT 5000) AS backlog
    - type: postgresql
      name: age
      metricType: Value
      authenticationRef: { name: postgres }
      metadata:
        targetQueryValue: "2"
        query: >-
          SELECT coalesce(extract(epoch FROM now() - min(due_at)), 0)::int
          FROM delivery_streams('email.high') WHERE lane >= 0 AND due_at <= now()
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: sms-high
  labels: { priority: high }
spec:
  scaleTargetRef: { name: sms-high }
  minReplicaCount: 2
  maxReplicaCount: 10
  triggers:
    - type: postgresql
      name: size
      authenticationRef: { name: postgres }
      metadata:
        targetQueryValue: "500"
        query: >-
          SELECT least(coalesce(sum(size), 0), 5000)::int FROM (SELECT 1 AS size
          FROM delivery_streams('sms.high') AS stream, LATERAL (SELECT FROM queue_delivery
          WHERE queue = 'sms.high' AND lane = stream.lane AND producer_id = stream.producer_id
          AND blocked_by = stream.blocked_by AND status IN ('scheduled', 'queued')
          AND due_at <= now() ORDER BY due_at LIMIT 5000) AS due WHERE stream.lane >= 0
          UNION ALL SELECT size FROM queue_chunk WHERE queue = 'sms.high' AND state = 'released'
          AND producer_id > 0 AND blocked_by = '' AND due_at <= now()
          LIMIT 5000) AS backlog
    - type: postgresql
      name: age
      metricType: Value
      authenticationRef: { name: postgres }
      metadata:
        targetQueryValue: "2"
        query: >-
          SELECT coalesce(extract(epoch FROM now() - min(due_at)), 0)::int
          FROM delivery_streams('sms.high') WHERE lane >= 0 AND due_at <= now()
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: in-app-high
  labels: { priority: high }
spec:
  scaleTargetRef: { name: in-app-high }
  minReplicaCount: 2
  maxReplicaCount: 10
  triggers:
    - type: postgresql
      name: size
      authenticationRef: { name: postgres }
      metadata:
        targetQueryValue: "500"
        query: >-
          SELECT least(coalesce(sum(size), 0), 5000)::int FROM (SELECT 1 AS size
          FROM delivery_streams('in_app.high') AS stream, LATERAL (SELECT FROM queue_delivery
          WHERE queue = 'in_app.high' AND lane = stream.lane AND producer_id = stream.producer_id
          AND blocked_by = stream.blocked_by AND status IN ('scheduled', 'queued')
          AND due_at <= now() ORDER BY due_at LIMIT 5000) AS due WHERE stream.lane >= 0
          UNION ALL SELECT size FROM queue_chunk WHERE queue = 'in_app.high' AND state = 'released'
          AND producer_id > 0 AND blocked_by = '' AND due_at <= now()
          LIMIT 5000) AS backlog
    - type: postgresql
      name: age
      metricType: Value
      authenticationRef: { name: postgres }
      metadata:
        targetQueryValue: "2"
        query: >-
          SELECT coalesce(extract(epoch FROM now() - min(due_at)), 0)::int
          FROM delivery_streams('in_app.high') WHERE lane >= 0 AND due_at <= now()
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: push-bulk
  labels: { priority: bulk }
spec:
  scaleTargetRef: { name: push-bulk }
  minReplicaCount: 1
  maxReplicaCount: 8
  triggers:
    - type: postgresql
      name: size
      authenticationRef: { name: postgres }
      metadata:
        targetQueryValue: "10000"
        query: >-
          WITH run AS (SELECT id FROM delivery_run WHERE finished_at IS NULL
          AND campaign_id IS NOT NULL AND state = 'running')
          SELECT least(coalesce(sum(size), 0), 80000)::int FROM (SELECT 1 AS size
          FROM delivery_streams('push.bulk') AS stream, LATERAL (SELECT FROM queue_delivery
          WHERE queue = 'push.bulk' AND lane = stream.lane AND producer_id = stream.producer_id
          AND blocked_by = stream.blocked_by AND status IN ('scheduled', 'queued')
          AND due_at <= now() ORDER BY due_at LIMIT 80000) AS due WHERE stream.lane >= 0
          UNION ALL SELECT size FROM run, LATERAL (SELECT 1 AS size, blocked_by FROM queue_delivery
          WHERE run_id = run.id AND lane = 3 AND queue = 'push.bulk' AND due_at <= now()
          AND status IN ('scheduled', 'queued', 'sending', 'unknown')
          UNION ALL SELECT size, blocked_by FROM queue_chunk WHERE run_id = run.id
          AND state IN ('released', 'waiting') AND queue = 'push.bulk' AND due_at <= now()) AS paced
          WHERE blocked_by NOT IN (SELECT blocked_by FROM queue_stall WHERE run_id = run.id
          AND queue = 'push.bulk' AND until > now() - interval '1 minute')
          UNION ALL SELECT size FROM queue_chunk WHERE queue = 'push.bulk' AND state = 'released'
          AND producer_id > 0 AND blocked_by = '' AND due_at <= now()
          LIMIT 80000) AS backlog
    - type: postgresql
      name: age
      metricType: Value
      authenticationRef: { name: postgres }
      metadata:
        targetQueryValue: "60"
        query: >-
          SELECT coalesce(extract(epoch FROM now() - min(due_at)), 0)::int
          FROM delivery_streams('push.bulk') WHERE lane >= 0 AND due_at <= now()
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: email-bulk
  labels: { priority: bulk }
spec:
  scaleTargetRef: { name: email-bulk }
  minReplicaCount: 1
  maxReplicaCount: 8
  triggers:
    - type: postgresql
      name: size
      authenticationRef: { name: postgres }
      metadata:
        targetQueryValue: "10000"
        query: >-
          WITH run AS (SELECT id FROM delivery_run WHERE finished_at IS NULL
          AND campaign_id IS NOT NULL AND state = 'running')
          SELECT least(coalesce(sum(size), 0), 80000)::int FROM (SELECT 1 AS size
          FROM delivery_streams('email.bulk') AS stream, LATERAL (SELECT FROM queue_delivery
          WHERE queue = 'email.bulk' AND lane = stream.lane AND producer_id = stream.producer_id
          AND blocked_by = stream.blocked_by AND status IN ('scheduled', 'queued')
          AND due_at <= now() ORDER BY due_at LIMIT 80000) AS due WHERE stream.lane >= 0
          UNION ALL SELECT size FROM run, LATERAL (SELECT 1 AS size, blocked_by FROM queue_delivery
          WHERE run_id = run.id AND lane = 3 AND queue = 'email.bulk' AND due_at <= now()
          AND status IN ('scheduled', 'queued', 'sending', 'unknown')
          UNION ALL SELECT size, blocked_by FROM queue_chunk WHERE run_id = run.id
          AND state IN ('released', 'waiting') AND queue = 'email.bulk' AND due_at <= now()) AS paced
          WHERE blocked_by NOT IN (SELECT blocked_by FROM queue_stall WHERE run_id = run.id
          AND queue = 'email.bulk' AND until > now() - interval '1 minute')
          UNION ALL SELECT size FROM queue_chunk WHERE queue = 'email.bulk' AND state = 'released'
          AND producer_id > 0 AND blocked_by = '' AND due_at <= now()
          LIMIT 80000) AS backlog
    - type: postgresql
      name: age
      metricType: Value
      authenticationRef: { name: postgres }
      metadata:
        targetQueryValue: "60"
        query: >-
          SELECT coalesce(extract(epoch FROM now() - min(due_at)), 0)::int
          FROM delivery_streams('email.bulk') WHERE lane >= 0 AND due_at <= now()
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: sms-bulk
  labels: { priority: bulk }
spec:
  scaleTargetRef: { name: sms-bulk }
  minReplicaCount: 1
  maxReplicaCount: 8
  triggers:
    - type: postgresql
      name: size
      authenticationRef: { name: postgres }
      metadata:
        targetQueryValue: "10000"
        query: >-
          WITH run AS (SELECT id FROM delivery_run WHERE finished_at IS NULL
          AND campaign_id IS NOT NULL AND state = 'running')
          SELECT least(coalesce(sum(size), 0), 80000)::int FROM (SELECT 1 AS size
          FROM delivery_streams('sms.bulk') AS stream, LATERAL (SELECT FROM queue_delivery
          WHERE queue = 'sms.bulk' AND lane = stream.lane AND producer_id = stream.producer_id
          AND blocked_by = stream.blocked_by AND status IN ('scheduled', 'queued')
          AND due_at <= now() ORDER BY due_at LIMIT 80000) AS due WHERE stream.lane >= 0
          UNION ALL SELECT size FROM run, LATERAL (SELECT 1 AS size, blocked_by FROM queue_delivery
          WHERE run_id = run.id AND lane = 3 AND queue = 'sms.bulk' AND due_at <= now()
          AND status IN ('scheduled', 'queued', 'sending', 'unknown')
          UNION ALL SELECT size, blocked_by FROM queue_chunk WHERE run_id = run.id
          AND state IN ('released', 'waiting') AND queue = 'sms.bulk' AND due_at <= now()) AS paced
          WHERE blocked_by NOT IN (SELECT blocked_by FROM queue_stall WHERE run_id = run.id
          AND queue = 'sms.bulk' AND until > now() - interval '1 minute')
          UNION ALL SELECT size FROM queue_chunk WHERE queue = 'sms.bulk' AND state = 'released'
          AND producer_id > 0 AND blocked_by = '' AND due_at <= now()
          LIMIT 80000) AS backlog
    - type: postgresql
      name: age
      metricType: Value
      authenticationRef: { name: postgres }
      metadata:
        targetQueryValue: "60"
        query: >-
          SELECT coalesce(extract(epoch FROM now() - min(due_at)), 0)::int
          FROM delivery_streams('sms.bulk') WHERE lane >= 0 AND due_at <= now()
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: in-app-bulk
  labels: { priority: bulk }
spec:
  scaleTargetRef: { name: in-app-bulk }
  minReplicaCount: 1
  maxReplicaCount: 8
  triggers:
    - type: postgresql
      name: size
      authenticationRef: { name: postgres }
      metadata:
        targetQueryValue: "10000"
        query: >-
          WITH run AS (SELECT id FROM delivery_run WHERE finished_at IS NULL
          AND campaign_id IS NOT NULL AND state = 'running')
          SELECT least(coalesce(sum(size), 0), 80000)::int FROM (SELECT 1 AS size
          FROM delivery_streams('in_app.bulk') AS stream, LATERAL (SELECT FROM queue_delivery
          WHERE queue = 'in_app.bulk' AND lane = stream.lane AND producer_id = stream.producer_id
          AND blocked_by = stream.blocked_by AND status IN ('scheduled', 'queued')
          AND due_at <= now() ORDER BY due_at LIMIT 80000) AS due WHERE stream.lane >= 0
          UNION ALL SELECT size FROM run, LATERAL (SELECT 1 AS size, blocked_by FROM queue_delivery
          WHERE run_id = run.id AND lane = 3 AND queue = 'in_app.bulk' AND due_at <= now()
          AND status IN ('scheduled', 'queued', 'sending', 'unknown')
          UNION ALL SELECT size, blocked_by FROM queue_chunk WHERE run_id = run.id
          AND state IN ('released', 'waiting') AND queue = 'in_app.bulk' AND due_at <= now()) AS paced
          WHERE blocked_by NOT IN (SELECT blocked_by FROM queue_stall WHERE run_id = run.id
          AND queue = 'in_app.bulk' AND until > now() - interval '1 minute')
          UNION ALL SELECT size FROM queue_chunk WHERE queue = 'in_app.bulk' AND state = 'released'
          AND producer_id > 0 AND blocked_by = '' AND due_at <= now()
          LIMIT 80000) AS backlog
    - type: postgresql
      name: age
      metricType: Value
      authenticationRef: { name: postgres }
      metadata:
        targetQueryValue: "60"
        query: >-
          SELECT coalesce(extract(epoch FROM now() - min(due_at)), 0)::int
          FROM delivery_streams('in_app.bulk') WHERE lane >= 0 AND due_at <= now()
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: callbacks
spec:
  scaleTargetRef: { name: callbacks }
  minReplicaCount: 1
  maxReplicaCount: 4
  triggers:
    - type: postgresql
      name: size
      authenticationRef: { name: postgres }
      metadata:
        targetQueryValue: "5000"
        query: >-
          SELECT count(*)
          FROM callbacks_subscription AS hook, LATERAL (SELECT due_at FROM callbacks_entry
          WHERE subscription_id = hook.id AND status = 'pending' AND due_at <= now()
          ORDER BY due_at LIMIT 20000) AS due WHERE topic = '' AND NOT paused AND failures = 0
    - type: postgresql
      name: age
      metricType: Value
      authenticationRef: { name: postgres }
      metadata:
        targetQueryValue: "60"
        query: >-
          SELECT coalesce(extract(epoch FROM now() - min(due_at)), 0)::int
          FROM callbacks_subscription AS hook, LATERAL (SELECT due_at FROM callbacks_entry
          WHERE subscription_id = hook.id AND status = 'pending' AND due_at <= now()
          ORDER BY due_at LIMIT 1) AS due WHERE topic = '' AND NOT paused AND failures = 0
