"""MACN: counts a crowd by its density."""
