# Written by `python -m scripts.monitoring` from deploy/prometheus/rules.yml.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: headcount
spec:
  # Every API process and the camera's worker report the same camera, so each rule first takes a max.
  groups:
    - name: headcount
      rules:
        # The limits, the wait, the hysteresis and the severity are those of the service's own rule.
        - alert: HeadcountOvercrowding
          expr: >-
            max by (camera, area, alert, severity)
            (headcount_alert_firing{alert!~"offline|degraded", builtin=""}) == 1
          annotations:
            summary: "{{ $labels.camera }}{{ $labels.area }}: the alert {{ $labels.alert }} is firing"

        - alert: HeadcountCameraDown
          expr: max by (camera) (headcount_camera_up) == 0
          for: 2m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.camera }} gives no count. Its status tells why"

        - alert: HeadcountOverload
          expr: max by (camera) (headcount_camera_overloaded) == 1
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.camera }} loses frames, because its machine is too slow"

        - alert: HeadcountUnassignedCameras
          expr: max(headcount_cameras_unassigned) > 0
          for: 2m
          labels: {severity: critical}
          annotations:
            summary: "Cameras that no worker holds: {{ $value }}"

        - alert: HeadcountRedisDown
          expr: min(headcount_redis_up) == 0
          for: 1m
          labels: {severity: critical}
          annotations:
            summary: A process cannot reach Redis

        - alert: HeadcountStoreDown
          expr: min(headcount_store_up) == 0
          for: 1m
          labels: {severity: warning}
          annotations:
            summary: History and totals cannot be written. The disk may be full

        - alert: HeadcountDataLost
          expr: max(headcount_store_lost_timestamp_seconds) > 0
          labels: {severity: critical}
          annotations:
            summary: Redis came back empty or from an older snapshot. Check the cameras

        - alert: HeadcountTaskFailing
          expr: max by (task) (rate(headcount_task_failures_total[2m])) > 0
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "The background task {{ $labels.task }} keeps failing. The log has the cause"

        - alert: HeadcountDamagedRecords
          expr: max(headcount_damaged_records) > 0
          labels: {severity: warning}
          annotations:
            summary: Stored records are damaged and were set aside. The log names them

        # Without this, a dead service would silence all the rules above.
        - alert: HeadcountAbsent
          expr: absent(headcount_cameras)
          for: 2m
          labels: {severity: critical}
          annotations:
            summary: No API process reports its cameras
