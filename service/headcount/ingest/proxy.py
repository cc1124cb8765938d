"""Decides whether a camera is reached through the proxy that `http_proxy` names."""

import os
import socket
import threading
from ipaddress import ip_address
from urllib.request import getproxies_environment

_adding = threading.Lock()


def proxy_for(host: str) -> str | None:
    """Give the proxy's URL, or None for a host that is private or listed in `no_proxy`."""
    proxy = os.environ.get("http_proxy", "")
    if not proxy.startswith("http://") or _is_exempt(host) or _is_private(host):
        return None
    return proxy


def through(proxy: str | None, cause: str) -> str:
    """Add the proxy to the cause of a failure, without its login."""
    if not proxy:
        return cause
    address = proxy.removeprefix("http://").rpartition("@")[2].rstrip("/")
    return (
        f"{cause}; this was through the proxy {address} of http_proxy, "
        "so add the camera's host to no_proxy if it can be reached directly"
    )


def keep_ffmpeg_direct(host: str) -> None:
    """FFmpeg sends TLS through the proxy unless `no_proxy` has the very host. It takes no range."""
    with _adding:
        listed = _exemptions()
        if "http_proxy" in os.environ and not {host, "*"} & {*listed}:
            os.environ["no_proxy"] = ",".join([*listed, host])


def _exemptions() -> list[str]:
    return getproxies_environment().get("no", "").lower().replace(",", " ").split()


def _is_exempt(host: str) -> bool:
    domains = (entry.lstrip("*.") for entry in _exemptions())
    return any(not domain or f".{host}".endswith(f".{domain}") for domain in domains)


def _is_private(host: str) -> bool:
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        # Behind a proxy, it is often the proxy alone that knows public names.
        return False
    return not any(ip_address(address[0]).is_global for *_, address in found)
