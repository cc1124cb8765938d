apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: worker
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: worker}
  minReplicas: 2
  maxReplicas: 50
  metrics:
    # Defined in ../prometheus-adapter.yaml.
    - type: External
      external:
        metric: {name: headcount_camera_demand}
        # Under the workers' capacity, which leaves room for the cameras of one that dies.
        target: {type: AverageValue, averageValue: "3"}
  behavior:
    scaleDown:
      stabilizationWindowSeconds: 600
      policies: [{type: Pods, value: 1, periodSeconds: 60}]
