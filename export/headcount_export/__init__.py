"""Compiles model folders for serving. Private: use `headcount export`."""

import os

# ONNX Runtime reads this when it is imported, and would otherwise report its use to its makers.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
