apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: redis
spec:
  serviceName: redis
  selector:
    matchLabels: {app.kubernetes.io/component: redis}
  template:
    metadata:
      labels: {app.kubernetes.io/component: redis}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 1000
        fsGroup: 1000
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: redis
          image: redis:8-alpine
          command: [redis-server]
          args:
            - --dir
            - /data
            - --appendonly
            - "yes"
            # Half of the pod's memory, because rewriting the log can double its use.
            - --maxmemory
            - 2gb
            - --maxmemory-policy
            - noeviction
            - --requirepass
            - $(REDISCLI_AUTH)
          env:
            - name: REDISCLI_AUTH
              valueFrom: {secretKeyRef: {name: headcount, key: REDIS_PASSWORD}}
          ports: [{name: redis, containerPort: 6379}]
          resources:
            requests: {cpu: 500m, memory: 2Gi}
            limits: {memory: 4Gi}
          # It answers with an error while it loads its log, and must not be killed for that.
          readinessProbe:
            exec: {command: [redis-cli, -e, ping]}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            tcpSocket: {port: redis}
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts: [{name: data, mountPath: /data}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: redis
spec:
  selector: {app.kubernetes.io/component: redis}
  ports: [{name: redis, port: 6379, targetPort: redis}]
