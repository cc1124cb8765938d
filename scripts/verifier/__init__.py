"""Trains the verifier, which gives a second opinion on GNANet's doubtful peaks."""
