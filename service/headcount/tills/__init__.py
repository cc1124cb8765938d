"""Reads what tills export: a row for each receipt, or for each period."""
