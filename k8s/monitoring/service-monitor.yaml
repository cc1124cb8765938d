apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: headcount
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: headcount}
  endpoints:
    - port: http
      path: /metrics
      interval: 5s
      authorization:
        credentials: {name: headcount, key: HEADCOUNT_READ_TOKEN}
