"""Where results go: memory, Redis, Prometheus and files."""
