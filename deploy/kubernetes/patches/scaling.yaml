# Applies to every scaler. None scales to zero, since a pod starts too slowly for a waiting message.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: { name: any }
spec:
  pollingInterval: 15
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleUp:
          # Age also grows when PostgreSQL is the limit, and then more workers do not help.
          policies: [{ type: Pods, value: 2, periodSeconds: 30 }]
        scaleDown:
          stabilizationWindowSeconds: 300
