apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
spec:
  ttlSecondsAfterFinished: 3600
  template:
    spec:
      restartPolicy: OnFailure
      containers:
        - name: main
          command: [notifyhub, migrate]
          envFrom:
            - configMapRef: { name: settings }
            - secretRef: { name: notifyhub }
            - secretRef: { name: postgres } # last, so that its DATABASE_URL wins
          resources:
            requests: { cpu: 250m, memory: 256Mi }
            limits: { memory: 1Gi }
          volumeMounts:
            - { name: files, mountPath: /etc/notifyhub, readOnly: true }
      volumes:
        - name: files
          secret: { secretName: files }
