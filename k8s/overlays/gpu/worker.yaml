apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  progressDeadlineSeconds: 2700
  # There may be no spare GPU for a new pod until an old one has gone. All go together, because old
  # pods count nothing once Redis is upgraded, and each new one takes minutes to compile.
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 100%}
  template:
    spec:
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      containers:
        - name: worker
          image: headcount-tensorrt
          env:
            - {name: HEADCOUNT_CAPACITY, value: "16"}
          resources:
            requests: {cpu: "4", memory: 8Gi}
            limits: {memory: 16Gi, nvidia.com/gpu: 1}
          # Half an hour, because the port opens only when the engines are compiled.
          startupProbe:
            periodSeconds: 5
            failureThreshold: 360
