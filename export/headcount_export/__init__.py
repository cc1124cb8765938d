"""Compiles model folders for serving. Private: use `headcount export`."""
