apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
spec:
  replicas: 2
  # Old pods answer 503 once Redis is upgraded, so a full cluster must not keep the new ones waiting.
  strategy:
    rollingUpdate: {maxSurge: 100%, maxUnavailable: 1}
  selector:
    matchLabels: {app.kubernetes.io/component: api}
  template:
    metadata:
      labels: {app.kubernetes.io/component: api}
    spec:
      automountServiceAccountToken: false
      # A service named headcount would otherwise set HEADCOUNT_PORT to a URL.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/component: api}
      containers:
        - name: api
          image: headcount
          args: [serve, --role, api]
          ports: [{name: http, containerPort: 8080}]
          envFrom:
            - configMapRef: {name: headcount}
            - secretRef: {name: headcount}
          env:
            - name: REDIS_PASSWORD
              valueFrom: {secretKeyRef: {name: headcount, key: REDIS_PASSWORD}}
            - {name: HEADCOUNT_REDIS_URL, value: "redis://:$(REDIS_PASSWORD)@redis:6379/0"}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 1Gi}
          # Requests go on arriving until every node has dropped this pod from the service.
          lifecycle:
            preStop: {sleep: {seconds: 5}}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 4
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: api
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: api}
---
apiVersion: v1
kind: Service
metadata:
  name: api
  labels: {app.kubernetes.io/component: api}
spec:
  selector: {app.kubernetes.io/component: api}
  ports: [{name: http, port: 8080, targetPort: http}]
