apiVersion: apps/v1
kind: Deployment
metadata:
  name: beat
  labels: { role: beat }
spec:
  replicas: 1
  strategy: { type: Recreate } # one at a time, also during a release
  selector:
    matchLabels: { app: beat }
  template:
    metadata:
      labels: { app: beat }
    spec:
      containers:
        - name: main
          command: [notifyhub, beat, --heartbeat-file=/tmp/heartbeat]
