# One Deployment for each queue. Those with no `replicas` get theirs from scaling.yaml.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: push-high
  labels: { role: worker, priority: high }
spec:
  selector:
    matchLabels: { app: push-high }
  template:
    metadata:
      labels: { app: push-high }
    spec:
      containers:
        - name: main
          command: [notifyhub, worker, push.high, --heartbeat-file=/tmp/heartbeat]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: email-high
  labels: { role: worker, priority: high }
spec:
  selector:
    matchLabels: { app: email-high }
  template:
    metadata:
      labels: { app: email-high }
    spec:
      containers:
        - name: main
          command: [notifyhub, worker, email.high, --heartbeat-file=/tmp/heartbeat]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: sms-high
  labels: { role: worker, priority: high }
spec:
  selector:
    matchLabels: { app: sms-high }
  template:
    metadata:
      labels: { app: sms-high }
    spec:
      containers:
        - name: main
          command: [notifyhub, worker, sms.high, --heartbeat-file=/tmp/heartbeat]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: in-app-high
  labels: { role: worker, priority: high }
spec:
  selector:
    matchLabels: { app: in-app-high }
  template:
    metadata:
      labels: { app: in-app-high }
    spec:
      containers:
        - name: main
          command: [notifyhub, worker, in_app.high, --heartbeat-file=/tmp/heartbeat]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: push-bulk
  labels: { role: worker, priority: bulk }
spec:
  selector:
    matchLabels: { app: push-bulk }
  template:
    metadata:
      labels: { app: push-bulk }
    spec:
      containers:
        - name: main
          command: [notifyhub, worker, push.bulk, --heartbeat-file=/tmp/heartbeat]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: email-bulk
  labels: { role: worker, priority: bulk }
spec:
  selector:
    matchLabels: { app: email-bulk }
  template:
    metadata:
      labels: { app: email-bulk }
    spec:
      containers:
        - name: main
          command: [notifyhub, worker, email.bulk, --heartbeat-file=/tmp/heartbeat]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: sms-bulk
  labels: { role: worker, priority: bulk }
spec:
  selector:
    matchLabels: { app: sms-bulk }
  template:
    metadata:
      labels: { app: sms-bulk }
    spec:
      containers:
        - name: main
          command: [notifyhub, worker, sms.bulk, --heartbeat-file=/tmp/heartbeat]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: in-app-bulk
  labels: { role: worker, priority: bulk }
spec:
  selector:
    matchLabels: { app: in-app-bulk }
  template:
    metadata:
      labels: { app: in-app-bulk }
    spec:
      containers:
        - name: main
          command: [notifyhub, worker, in_app.bulk, --heartbeat-file=/tmp/heartbeat]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: callbacks
  labels: { role: worker }
spec:
  selector:
    matchLabels: { app: callbacks }
  template:
    metadata:
      labels: { app: callbacks }
    spec:
      containers:
        - name: main
          command: [notifyhub, worker, callbacks, --heartbeat-file=/tmp/heartbeat]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: control
  labels: { role: worker }
spec:
  replicas: 2
  selector:
    matchLabels: { app: control }
  template:
    metadata:
      labels: { app: control }
    spec:
      containers:
        - name: main
          command: [notifyhub, worker, control, --heartbeat-file=/tmp/heartbeat]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: background
  labels: { role: worker, priority: bulk }
spec:
  replicas: 2
  selector:
    matchLabels: { app: background }
  template:
    metadata:
      labels: { app: background }
    spec:
      containers:
        - name: main
          command: [notifyhub, worker, background, --heartbeat-file=/tmp/heartbeat]
