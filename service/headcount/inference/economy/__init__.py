"""Spares a CPU what a fixed camera repeats: still parts, and more pixels than heads need."""
