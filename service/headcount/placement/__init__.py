"""Tells, from a running camera's last minutes, what will hurt its count."""
