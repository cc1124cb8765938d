"""Keeps the pictures from around the moment at which an alert fires."""
