apiVersion: apps/v1
kind: Deployment
metadata:
  name: socket
  labels: { role: socket }
spec:
  replicas: 2
  selector:
    matchLabels: { app: socket }
  template:
    metadata:
      labels: { app: socket }
    spec:
      containers:
        - name: main
          command: [notifyhub, socket, --host=0.0.0.0, --port=8001]
          ports: [{ name: http, containerPort: 8001 }]
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 90
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          lifecycle:
            preStop: # until the Service has stopped sending it requests
              exec: { command: [sleep, "5"] }
---
apiVersion: v1
kind: Service
metadata:
  name: socket
spec:
  selector: { app: socket }
  ports:
    - { name: http, port: 8001, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: socket
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: socket }
