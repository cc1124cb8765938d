"""The image's health check: exits with 0 while the service is ready."""

import os
import ssl
import sys
from http.client import HTTPConnection, HTTPSConnection

address = os.environ["HEADCOUNT_HOST"], int(os.environ["HEADCOUNT_PORT"])
# Unlike urllib, this ignores the proxy variables that Docker may pass in.
service = HTTPConnection(*address, timeout=5)
if os.environ.get("HEADCOUNT_TLS_CERT"):
    # The certificate names the service as others reach it, and this request holds no secret.
    service = HTTPSConnection(*address, timeout=5, context=ssl._create_unverified_context())
service.request("GET", "/readyz")
sys.exit(service.getresponse().status != 200)
