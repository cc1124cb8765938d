apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  # The autoscaler sets the replicas. All new workers start side by side, because the first of them
  # to upgrade Redis stops all old ones. One old pod goes at once, to make room in a full cluster.
  strategy:
    rollingUpdate: {maxSurge: 100%, maxUnavailable: 1}
  selector:
    matchLabels: {app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/component: worker}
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
            matchLabels: {app.kubernetes.io/component: worker}
      containers:
        - name: worker
          image: headcount
          args: [serve, --role, worker]
          ports: [{name: http, containerPort: 8080}]
          envFrom:
            - configMapRef: {name: headcount}
            - secretRef: {name: headcount}
          env:
            - name: REDIS_PASSWORD
              valueFrom: {secretKeyRef: {name: headcount, key: REDIS_PASSWORD}}
            - {name: HEADCOUNT_REDIS_URL, value: "redis://:$(REDIS_PASSWORD)@redis:6379/0"}
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
            - {name: HEADCOUNT_ADVERTISE_URL, value: "http://$(POD_IP):8080"}
            - {name: HEADCOUNT_CAPACITY, value: "4"}
          # A CPU limit would throttle a frame halfway, and so raise the latency.
          resources:
            requests: {cpu: "2", memory: 1Gi}
            limits: {memory: 2Gi}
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
  name: worker
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: worker}
---
# Prometheus finds the workers through this.
apiVersion: v1
kind: Service
metadata:
  name: worker
  labels: {app.kubernetes.io/component: worker}
spec:
  clusterIP: None
  selector: {app.kubernetes.io/component: worker}
  ports: [{name: http, port: 8080, targetPort: http}]
