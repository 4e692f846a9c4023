# On a busy node, CPU is shared by what each pod requested. So bulk work gives way to urgent work.
apiVersion: apps/v1
kind: Deployment
metadata: { name: any }
spec:
  template:
    spec:
      containers:
        - name: main
          resources:
            requests: { cpu: 100m }
