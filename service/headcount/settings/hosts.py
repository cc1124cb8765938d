"""The hosts that cameras and the webhook may be on."""

import re
from dataclasses import dataclass
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network
from typing import Self

from headcount.settings.addresses import is_url, split_url
from headcount_models.errors import HeadcountError

# The last label has a letter first, because a resolver reads `10.1` or `0x7f` as an address.
_NAME = re.compile(r"(\*\.)?([\w-]+\.)*[a-z][\w-]*")


@dataclass(frozen=True)
class AllowedHosts:
    """With no entry, all are allowed. A name is not resolved, as its address may change."""

    names: tuple[str, ...] = ()
    networks: tuple[IPv4Network | IPv6Network, ...] = ()

    @classmethod
    def parse(cls, given: object) -> Self:
        """Take a list, or text with commas or spaces between the entries."""
        if isinstance(given, cls):
            return given
        text = " ".join(map(str, given)) if isinstance(given, list) else str(given)
        names, networks = [], []
        for number, entry in enumerate(text.lower().replace(",", " ").split(), 1):
            if _NAME.fullmatch(entry.removesuffix(".")):
                names.append(entry.removesuffix("."))
                continue
            try:
                networks.append(ip_network(entry, strict=False))
            except ValueError:
                raise ValueError(
                    f"entry {number} must be like cam.example, *.cams.example or 10.1.0.0/16"
                ) from None
        return cls(tuple(names), tuple(networks))

    def require(self, url: str) -> None:
        """A local file has no host, and passes."""
        restricted = (self.names or self.networks) and is_url(url)
        if restricted and not self._has((split_url(url).hostname or "").removesuffix(".")):
            raise HeadcountError("its host is not among the allowed_hosts")

    def _has(self, host: str) -> bool:
        try:
            address = ip_address(host)
        except ValueError:
            domains = tuple(name[1:] for name in self.names if name.startswith("*"))
            return host in self.names or ("%" not in host and host.endswith(domains))
        return any(address in network for network in self.networks)


ANY_HOST = AllowedHosts()
