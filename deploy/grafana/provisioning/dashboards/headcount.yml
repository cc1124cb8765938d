apiVersion: 1
providers:
  - name: headcount
    folder: headcount
    type: file
    options: {path: /etc/grafana/dashboards}
