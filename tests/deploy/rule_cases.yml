# For `make rules`. Each camera is reported by two processes, as in a fleet.
rule_files: [../../deploy/prometheus/rules.yml]
evaluation_interval: 30s
tests:
  - name: overcrowding alerts once, and not for a camera's status
    interval: 1m
    input_series:
      - {series: 'headcount_alert_firing{camera="a",alert="full",severity="critical",instance="1"}', values: 0 1 1 0}
      - {series: 'headcount_alert_firing{camera="a",alert="full",severity="critical",instance="2"}', values: 0 1 1 0}
      - {series: 'headcount_alert_firing{area="shop",alert="full",severity="info",instance="1"}', values: 0 0 1 0}
      - {series: 'headcount_alert_firing{camera="b",alert="offline",instance="1"}', values: 1+0x3}
      - {series: 'headcount_alert_firing{camera="b",alert="degraded",instance="1"}', values: 1+0x3}
      - {series: 'headcount_alert_firing{camera="b",alert="overloaded",builtin="true"}', values: 1+0x3}
    alert_rule_test:
      - {eval_time: 0m, alertname: HeadcountOvercrowding}
      - eval_time: 2m
        alertname: HeadcountOvercrowding
        exp_alerts:
          - exp_labels: {severity: critical, camera: a, alert: full}
            exp_annotations: {summary: "a: the alert full is firing"}
          - exp_labels: {severity: info, area: shop, alert: full}
            exp_annotations: {summary: "shop: the alert full is firing"}
      - {eval_time: 3m, alertname: HeadcountOvercrowding}

  - name: a camera is down only if no process has it up for two minutes
    interval: 1m
    input_series:
      - {series: 'headcount_camera_up{camera="dead",instance="1"}', values: 1 0 0 0 0}
      - {series: 'headcount_camera_up{camera="dead",instance="2"}', values: 1 0 stale}
      - {series: 'headcount_camera_up{camera="moved",instance="1"}', values: 1 0 1 1 1}
      - {series: 'headcount_camera_up{camera="moved",instance="2"}', values: 0 0 0 0 0}
    alert_rule_test:
      - {eval_time: 2m, alertname: HeadcountCameraDown}
      - eval_time: 3m
        alertname: HeadcountCameraDown
        exp_alerts:
          - exp_labels: {severity: warning, camera: dead}
            exp_annotations: {summary: dead gives no count. Its status tells why}

  - name: overload must last five minutes, on whichever workers
    interval: 1m
    input_series:
      - {series: 'headcount_camera_overloaded{camera="slow",instance="1"}', values: 1 1 1 stale}
      - {series: 'headcount_camera_overloaded{camera="slow",instance="2"}', values: _ _ 1 1 1 1}
      - {series: 'headcount_camera_overloaded{camera="brief",instance="1"}', values: 1 1 0 1 1 1}
    alert_rule_test:
      - {eval_time: 4m, alertname: HeadcountOverload}
      - eval_time: 5m
        alertname: HeadcountOverload
        exp_alerts:
          - exp_labels: {severity: warning, camera: slow}
            exp_annotations: {summary: "slow loses frames, because its machine is too slow"}

  - name: unassigned cameras are counted once, and a handover is let pass
    interval: 1m
    input_series:
      - {series: 'headcount_cameras_unassigned{instance="1"}', values: 4 0 3 3 3}
      - {series: 'headcount_cameras_unassigned{instance="2"}', values: 4 0 3 3 3}
    alert_rule_test:
      - {eval_time: 3m, alertname: HeadcountUnassignedCameras}
      - eval_time: 4m
        alertname: HeadcountUnassignedCameras
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "Cameras that no worker holds: 3"}

  - name: one process that cannot reach Redis or write is enough
    interval: 1m
    input_series:
      - {series: 'headcount_redis_up{instance="1"}', values: 1 1 1}
      - {series: 'headcount_redis_up{instance="2"}', values: 1 0 0}
      - {series: 'headcount_store_up{instance="1"}', values: 1 1 1}
      - {series: 'headcount_store_up{instance="2"}', values: 1 0 0}
    alert_rule_test:
      - {eval_time: 1m, alertname: HeadcountRedisDown}
      - {eval_time: 1m, alertname: HeadcountStoreDown}
      - eval_time: 2m
        alertname: HeadcountRedisDown
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: A process cannot reach Redis}
      - eval_time: 2m
        alertname: HeadcountStoreDown
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: History and totals cannot be written. The disk may be full}

  - name: the service is absent when its last API process has gone
    interval: 1m
    input_series:
      - {series: 'headcount_cameras{instance="1"}', values: 5 stale}
      - {series: 'headcount_cameras{instance="2"}', values: 5 5 5 5 stale}
    alert_rule_test:
      - {eval_time: 5m, alertname: HeadcountAbsent}
      - eval_time: 6m
        alertname: HeadcountAbsent
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: No API process reports its cameras}
