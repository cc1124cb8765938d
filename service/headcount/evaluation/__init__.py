"""Works on labelled sets: scores a model on them, and readies them for training."""
