# KEDA scales on PostgreSQL, since Redis holds only a few wake-ups however much is waiting.
# `size` is what is due, for each replica; `age` is the seconds that the oldest has been due.
# Lane 3 holds campaign deliveries. The pacer releases them a second ahead, so they count towards
# `size` but not `age`.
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
          SELECT count(*) FROM (SELECT FROM queue_delivery
          WHERE queue = 'push.high' AND lane IN (0, 1, 2)
          AND status IN ('scheduled', 'queued') AND due_at <= now() LIMIT 5000) AS due
    - type: postgresql
      name: age
      metricType: Value
      authenticationRef: { name: postgres }
      metadata:
        targetQueryValue: "2"
        query: >-
          SELECT coalesce(extract(epoch FROM now() - min(due_at)), 0)::int
          FROM generate_series(0, 2) AS number, LATERAL (SELECT due_at FROM queue_delivery
          WHERE queue = 'push.high' AND lane = number
          AND status IN ('scheduled', 'queued') AND due_at <= now() ORDER BY due_at LIMIT 1) AS due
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
          SELECT count(*) FROM (SELECT FROM queue_delivery
          WHERE queue = 'email.high' AND lane IN (0, 1, 2)
          AND status IN ('scheduled', 'queued') AND due_at <= now() LIMIT 5000) AS due
    - type: postgresql
      name: age
      metricType: Value
      authenticationRef: { name: postgres }
      metadata:
        targetQueryValue: "2"
        query: >-
          SELECT coalesce(extract(epoch FROM now() - min(due_at)), 0)::int
          FROM generate_series(0, 2) AS number, LATERAL (SELECT due_at FROM queue_delivery
          WHERE queue = 'email.high' AND lane = number
          AND status IN ('scheduled', 'queued') AND due_at <= now() ORDER BY due_at LIMIT 1) AS due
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
          SELECT count(*) FROM (SELECT FROM queue_delivery
          WHERE queue = 'sms.high' AND lane IN (0, 1, 2)
          AND status IN ('scheduled', 'queued') AND due_at <= now() LIMIT 5000) AS due
    - type: postgresql
      name: age
      metricType: Value
      authenticationRef: { name: postgres }
      metadata:
        targetQueryValue: "2"
        query: >-
          SELECT coalesce(extract(epoch FROM now() - min(due_at)), 0)::int
          FROM generate_series(0, 2) AS number, LATERAL (SELECT due_at FROM queue_delivery
          WHERE queue = 'sms.high' AND lane = number
          AND status IN ('scheduled', 'queued') AND due_at <= now() ORDER BY due_at LIMIT 1) AS due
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
          SELECT count(*) FROM (SELECT FROM queue_delivery
          WHERE queue = 'in_app.high' AND lane IN (0, 1, 2)
          AND status IN ('scheduled', 'queued') AND due_at <= now() LIMIT 5000) AS due
    - type: postgresql
      name: age
      metricType: Value
      authenticationRef: { name: postgres }
      metadata:
        targetQueryValue: "2"
        query: >-
          SELECT coalesce(extract(epoch FROM now() - min(due_at)), 0)::int
          FROM generate_series(0, 2) AS number, LATERAL (SELECT due_at FROM queue_delivery
          WHERE queue = 'in_app.high' AND lane = number
          AND status IN ('scheduled', 'queued') AND due_at <= now() ORDER BY due_at LIMIT 1) AS due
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
          SELECT count(*) FROM (SELECT FROM queue_delivery
          WHERE queue = 'push.bulk' AND lane IN (0, 1, 2)
          AND status IN ('scheduled', 'queued') AND due_at <= now()
          UNION ALL SELECT FROM queue_delivery WHERE queue = 'push.bulk' AND lane = 3
          AND run_id = ANY(ARRAY(SELECT id FROM delivery_run WHERE finished_at IS NULL
          AND state = 'running'))
          AND status IN ('scheduled', 'queued') AND due_at <= now() LIMIT 80000) AS due
    - type: postgresql
      name: age
      metricType: Value
      authenticationRef: { name: postgres }
      metadata:
        targetQueryValue: "60"
        query: >-
          SELECT coalesce(extract(epoch FROM now() - min(due_at)), 0)::int
          FROM generate_series(0, 2) AS number, LATERAL (SELECT due_at FROM queue_delivery
          WHERE queue = 'push.bulk' AND lane = number
          AND status IN ('scheduled', 'queued') AND due_at <= now() ORDER BY due_at LIMIT 1) AS due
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
          SELECT count(*) FROM (SELECT FROM queue_delivery
          WHERE queue = 'email.bulk' AND lane IN (0, 1, 2)
          AND status IN ('scheduled', 'queued') AND due_at <= now()
          UNION ALL SELECT FROM queue_delivery WHERE queue = 'email.bulk' AND lane = 3
          AND run_id = ANY(ARRAY(SELECT id FROM delivery_run WHERE finished_at IS NULL
          AND state = 'running'))
          AND status IN ('scheduled', 'queued') AND due_at <= now() LIMIT 80000) AS due
    - type: postgresql
      name: age
      metricType: Value
      authenticationRef: { name: postgres }
      metadata:
        targetQueryValue: "60"
        query: >-
          SELECT coalesce(extract(epoch FROM now() - min(due_at)), 0)::int
          FROM generate_series(0, 2) AS number, LATERAL (SELECT due_at FROM queue_delivery
          WHERE queue = 'email.bulk' AND lane = number
          AND status IN ('scheduled', 'queued') AND due_at <= now() ORDER BY due_at LIMIT 1) AS due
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
          SELECT count(*) FROM (SELECT FROM queue_delivery
          WHERE queue = 'sms.bulk' AND lane IN (0, 1, 2)
          AND status IN ('scheduled', 'queued') AND due_at <= now()
          UNION ALL SELECT FROM queue_delivery WHERE queue = 'sms.bulk' AND lane = 3
          AND run_id = ANY(ARRAY(SELECT id FROM delivery_run WHERE finished_at IS NULL
          AND state = 'running'))
          AND status IN ('scheduled', 'queued') AND due_at <= now() LIMIT 80000) AS due
    - type: postgresql
      name: age
      metricType: Value
      authenticationRef: { name: postgres }
      metadata:
        targetQueryValue: "60"
        query: >-
          SELECT coalesce(extract(epoch FROM now() - min(due_at)), 0)::int
          FROM generate_series(0, 2) AS number, LATERAL (SELECT due_at FROM queue_delivery
          WHERE queue = 'sms.bulk' AND lane = number
          AND status IN ('scheduled', 'queued') AND due_at <= now() ORDER BY due_at LIMIT 1) AS due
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
          SELECT count(*) FROM (SELECT FROM queue_delivery
          WHERE queue = 'in_app.bulk' AND lane IN (0, 1, 2)
          AND status IN ('scheduled', 'queued') AND due_at <= now()
          UNION ALL SELECT FROM queue_delivery WHERE queue = 'in_app.bulk' AND lane = 3
          AND run_id = ANY(ARRAY(SELECT id FROM delivery_run WHERE finished_at IS NULL
          AND state = 'running'))
          AND status IN ('scheduled', 'queued') AND due_at <= now() LIMIT 80000) AS due
    - type: postgresql
      name: age
      metricType: Value
      authenticationRef: { name: postgres }
      metadata:
        targetQueryValue: "60"
        query: >-
          SELECT coalesce(extract(epoch FROM now() - min(due_at)), 0)::int
          FROM generate_series(0, 2) AS number, LATERAL (SELECT due_at FROM queue_delivery
          WHERE queue = 'in_app.bulk' AND lane = number
          AND status IN ('scheduled', 'queued') AND due_at <= now() ORDER BY due_at LIMIT 1) AS due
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
