"""From tracked heads to zone and line counts."""
