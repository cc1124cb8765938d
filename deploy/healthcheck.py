"""The image's health check: exits with 0 while the service is ready."""

import os
import sys
from http.client import HTTPConnection

# Unlike urllib, this ignores the proxy variables that Docker may pass in.
service = HTTPConnection(os.environ["HEADCOUNT_HOST"], int(os.environ["HEADCOUNT_PORT"]), timeout=5)
service.request("GET", "/readyz")
sys.exit(service.getresponse().status != 200)
