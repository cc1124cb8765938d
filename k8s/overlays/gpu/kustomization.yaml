apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: headcount
resources: [../../base]
components: [../../monitoring]
patches:
  - path: worker.yaml
  - path: autoscaler.yaml
images:
  # Where you pushed the images. The API stays on the small one.
  - {name: headcount, newName: headcount, newTag: 0.1.0}
  - {name: headcount-tensorrt, newName: headcount-tensorrt, newTag: 0.1.0}
