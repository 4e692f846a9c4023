apiVersion: apps/v1
kind: Deployment
metadata:
  name: pgbouncer
spec:
  replicas: 2
  selector:
    matchLabels: { app: pgbouncer }
  template:
    metadata:
      labels: { app: pgbouncer }
    spec:
      terminationGracePeriodSeconds: 60
      containers:
        - name: main
          command: [/usr/sbin/pgbouncer, /etc/pgbouncer/config/pgbouncer.ini]
          ports: [{ name: postgres, containerPort: 6432 }]
          resources:
            requests: { cpu: 250m, memory: 64Mi }
            limits: { memory: 256Mi }
          readinessProbe:
            tcpSocket: { port: postgres }
          livenessProbe:
            tcpSocket: { port: postgres }
          lifecycle:
            preStop: # outlasts the workers that stop with it. SIGINT lets transactions finish
              exec: { command: [sh, -c, sleep 45; kill -INT 1; sleep 10] }
          volumeMounts:
            - { name: config, mountPath: /etc/pgbouncer/config, readOnly: true }
            - { name: secret, mountPath: /etc/pgbouncer/secret, readOnly: true }
      volumes:
        - name: config
          configMap: { name: pgbouncer }
        - name: secret
          secret: { secretName: pgbouncer }
---
apiVersion: v1
kind: Service
metadata:
  name: pgbouncer
spec:
  selector: { app: pgbouncer }
  ports:
    - { name: postgres, port: 6432, targetPort: postgres }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: pgbouncer
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: pgbouncer }
