"""MMF re-identification: who a body crop shows."""
