"""Moves cameras between files and the places that hold them."""
