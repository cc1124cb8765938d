"""What lasts across restarts."""
