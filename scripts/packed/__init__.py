"""Trains GNANet on a machine that has a GPU, but neither headcount nor the sets."""

SHARES = "shares.json"
