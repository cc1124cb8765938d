# Runs the service on TensorRT: docker compose -f compose.yaml -f compose.gpu.yaml up -d
services:
  headcount:
    image: headcount-tensorrt
    build: {target: tensorrt}
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu, compute, utility, video]}
