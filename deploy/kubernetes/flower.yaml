apiVersion: apps/v1
kind: Deployment
metadata:
  name: flower
  labels: { role: flower }
spec:
  replicas: 1
  selector:
    matchLabels: { app: flower }
  template:
    metadata:
      labels: { app: flower }
    spec:
      containers:
        - name: main
          command: [notifyhub, flower, --host=0.0.0.0, --port=5555]
          ports: [{ name: http, containerPort: 5555 }]
          startupProbe:
            httpGet: { path: /healthcheck, port: http }
            periodSeconds: 2
            failureThreshold: 90
          livenessProbe:
            httpGet: { path: /healthcheck, port: http }
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /healthcheck, port: http }
            timeoutSeconds: 5
---
apiVersion: v1
kind: Service
metadata:
  name: flower
spec:
  selector: { app: flower }
  ports:
    - { name: http, port: 5555, targetPort: http }
