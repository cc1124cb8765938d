#!/bin/sh
# Prints new secrets as NAME=value lines, for Compose's .env or a Kubernetes secret.
# They are hexadecimal, so they need no escaping in a URL.
set -eu
for name in HEADCOUNT_TOKEN HEADCOUNT_READ_TOKEN HEADCOUNT_SECRET_KEY \
    REDIS_PASSWORD GRAFANA_PASSWORD
do
    echo "$name=$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')"
done
