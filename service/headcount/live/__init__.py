"""Runs cameras: their readers, the inference thread and the registry."""
