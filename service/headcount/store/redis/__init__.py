"""The store of a fleet. docs/storage.md says what each key holds."""
