# Values for prometheus-adapter's Helm chart, which hands the autoscaler its metric.
# The Prometheus Operator makes this service. Change `monitoring` if yours is in another namespace.
prometheus:
  url: http://prometheus-operated.monitoring.svc
  port: 9090
# A camera that has had no worker for a minute counts twice. So workers are added while some are
# stuck, but a handover adds none, and the demand is never more than twice the cameras.
rules:
  external:
    - seriesQuery: headcount_cameras{namespace!=""}
      resources:
        overrides: {namespace: {resource: namespace}}
      name: {as: headcount_camera_demand}
      metricsQuery: >-
        max(headcount_cameras{<<.LabelMatchers>>})
        + min(min_over_time(headcount_cameras_unassigned{<<.LabelMatchers>>}[1m]))
