"""Many processes that share their cameras through Redis."""
