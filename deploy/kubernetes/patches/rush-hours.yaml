# Scale urgent queues up before peak hours, and not a minute into them. Set your own hours.
- op: add
  path: /spec/triggers/-
  value:
    type: cron
    name: lunch
    metadata: { timezone: Etc/UTC, start: 45 11 * * *, end: 0 14 * * *, desiredReplicas: "4" }
- op: add
  path: /spec/triggers/-
  value:
    type: cron
    name: evening
    metadata: { timezone: Etc/UTC, start: 45 17 * * *, end: 0 21 * * *, desiredReplicas: "4" }
