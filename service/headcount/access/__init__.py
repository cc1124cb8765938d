"""Who may do what: roles, users, keys, and the list of changes."""
