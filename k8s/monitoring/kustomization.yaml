# These kinds exist only where the Prometheus Operator is installed.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - service-monitor.yaml
  - rules.yaml
