"""Background jobs. A kind of job is one function, and `Jobs` runs them all."""
