"""Teaches the model at a camera: picks frames, labels them, fine-tunes, and checks the result."""
