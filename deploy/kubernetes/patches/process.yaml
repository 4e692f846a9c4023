# Applies to every long-running NotifyHub process.
apiVersion: apps/v1
kind: Deployment
metadata: { name: any }
spec:
  template:
    spec:
      terminationGracePeriodSeconds: 45 # a lease of 30 s, then recording the outcomes
      initContainers:
        - name: migrated # fails, and is tried again, until this release's job has run
          image: notifyhub
          command: [notifyhub, migrate, --check, --skip-checks]
          envFrom:
            - secretRef: { name: notifyhub }
            - secretRef: { name: postgres } # last, so that its DATABASE_URL wins
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
            - { name: files, mountPath: /etc/notifyhub, readOnly: true }
      containers:
        - name: main
          envFrom:
            - configMapRef: { name: settings }
            - secretRef: { name: notifyhub }
          resources:
            requests: { cpu: 250m, memory: 384Mi }
            limits: { memory: 1Gi }
          volumeMounts:
            - { name: files, mountPath: /etc/notifyhub, readOnly: true }
            - { name: keys, mountPath: /etc/notifyhub/secrets, readOnly: true }
      volumes:
        - name: files
          secret: { secretName: files }
        - name: keys # a secret holds no folders, so this folder is a secret of its own
          secret: { secretName: keys, optional: true }
