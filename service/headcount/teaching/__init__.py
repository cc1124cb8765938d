"""Teaches the model at a camera: picks frames, keeps their corrections, and fine-tunes."""
