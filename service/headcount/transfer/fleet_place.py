"""The cameras of a fleet, in its Redis."""

from collections.abc import Sequence

from headcount.fleet.catalogue import open_catalogue
from headcount.settings.server import ServerSettings
from headcount.transfer.plan import Held, Limits, Step


class Fleet:
    def __init__(self, settings: ServerSettings) -> None:
        self._catalogue = open_catalogue(settings)
        self.limits = Limits(settings.max_cameras, settings.allowed_hosts.require)

    def cameras(self) -> dict[str, Held]:
        listed = self._catalogue.cameras()
        return {name: Held(each.settings, each.read_only) for name, each in listed.items()}

    def save(self, steps: Sequence[Step]) -> None:
        self._catalogue.save_cameras([step.after for step in steps])

    def close(self) -> None:
        """redis-py closes its connections by itself."""
