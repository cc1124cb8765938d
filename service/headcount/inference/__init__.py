"""From frames to heads."""
