apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: headcount
labels:
  - pairs: {app.kubernetes.io/name: headcount}
    includeSelectors: true
resources:
  - namespace.yaml
  - redis.yaml
  - api.yaml
  - worker.yaml
  - autoscaler.yaml
  - network-policy.yaml
configMapGenerator:
  - name: headcount
    literals:
      - HEADCOUNT_LOG_FORMAT=json
      - HEADCOUNT_TIMEZONE=UTC
