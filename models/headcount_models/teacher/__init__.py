"""The large, slow head detector that labels pictures for the small ones."""
