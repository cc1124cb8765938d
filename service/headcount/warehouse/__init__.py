"""Copies a site's figures to the PostgreSQL that a chain shares."""
