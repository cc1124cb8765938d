apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: worker
spec:
  maxReplicas: 16
  metrics:
    - type: External
      external:
        metric: {name: headcount_camera_demand}
        target: {type: AverageValue, averageValue: "12"}
