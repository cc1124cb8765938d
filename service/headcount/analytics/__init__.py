"""From tracked heads to counts, dwell times and alarms."""
