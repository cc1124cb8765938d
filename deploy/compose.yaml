# One machine: the service, Redis, Prometheus, Grafana and a demo camera. See docs/deployment.md.
name: headcount

x-confined: &confined
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  logging:
    driver: local

services:
  headcount:
    <<: *confined
    image: headcount
    pull_policy: build
    build: {context: .., target: "${IMAGE_TARGET:-teach}"}
    command: [serve, --config, /etc/headcount.yaml]
    environment:
      HEADCOUNT_TOKEN: ${HEADCOUNT_TOKEN:?write .env with secrets.sh}
      HEADCOUNT_READ_TOKEN: ${HEADCOUNT_READ_TOKEN:?write .env with secrets.sh}
      HEADCOUNT_REDIS_URL: redis://:${REDIS_PASSWORD:?write .env with secrets.sh}@redis:6379/0
      HEADCOUNT_LOG_FORMAT: json
    ports: ["${LISTEN_ADDRESS:-127.0.0.1}:8080:8080"]
    read_only: true
    tmpfs: [/tmp]
    volumes:
      - headcount:/data
      - ./headcount.yaml:/etc/headcount.yaml:ro
    depends_on: [redis]

  redis:
    <<: *confined
    image: redis:8-alpine
    user: redis
    command:
      - redis-server
      - --dir
      - /data
      - --appendonly
      - "yes"
      - --maxmemory-policy
      - noeviction
      - --requirepass
      - ${REDIS_PASSWORD:?write .env with secrets.sh}
    volumes: [redis:/data]

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=90d
    # It asks for no password, so it stays on loopback.
    ports: ["127.0.0.1:9090:9090"]
    secrets: [read-token]
    volumes:
      - prometheus:/prometheus
      - ./prometheus:/etc/prometheus:ro

  grafana:
    <<: *confined
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?write .env with secrets.sh}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/crowd.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    ports: ["${LISTEN_ADDRESS:-127.0.0.1}:3000:3000"]
    volumes:
      - grafana:/var/lib/grafana
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro

  demo-camera:
    <<: *confined
    image: bluenviron/mediamtx:1.17.1
    command: [/demo/mediamtx.yml]
    volumes: [./demo:/demo:ro]

  demo-video:
    <<: *confined
    image: headcount-demo
    pull_policy: build
    build: {context: .., target: "${IMAGE_TARGET:-teach}"}
    init: true
    entrypoint: [python, /demo/play.py, "rtsp://demo-camera:8554/demo"]
    healthcheck: {disable: true}
    volumes: [./demo:/demo:ro]
    depends_on: [demo-camera]

secrets:
  read-token: {environment: HEADCOUNT_READ_TOKEN}

volumes:
  headcount:
  redis:
  prometheus:
  grafana:
