"""Sends alerts and reports to people."""
