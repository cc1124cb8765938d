import pytest
from argon2 import PasswordHasher, profiles


@pytest.fixture(autouse=True)
def _quick_hashes(monkeypatch):
    """The tests that start the command use the real cost."""
    cheap = PasswordHasher.from_parameters(profiles.CHEAPEST)
    monkeypatch.setattr("headcount.access.passwords._HASHER", cheap)
