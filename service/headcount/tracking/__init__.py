"""From heads to track ids."""
