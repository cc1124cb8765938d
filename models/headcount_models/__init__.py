"""Networks, data readers, metrics and training. Private: use the `headcount` package."""
