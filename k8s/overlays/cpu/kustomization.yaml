apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: headcount
resources: [../../base]
components: [../../monitoring]
images:
  # Where you pushed the image.
  - {name: headcount, newName: headcount, newTag: 0.1.0}
