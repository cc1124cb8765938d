"""Counts over time: periods, sums and retention. A store only puts and gets their rows."""
