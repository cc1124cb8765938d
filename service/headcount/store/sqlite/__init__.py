"""The store of a single process: one database file."""
