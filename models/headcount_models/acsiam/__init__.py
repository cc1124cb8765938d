"""ACSiam: follows one target by its look."""
