"""Builds the sets that the bundled detectors are trained on, from their public copies."""
