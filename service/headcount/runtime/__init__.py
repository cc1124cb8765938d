"""Runs cameras: their readers, the inference threads and the registry."""
