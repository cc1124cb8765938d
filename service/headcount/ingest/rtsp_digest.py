"""Finds out whether an RTSP camera refused a login because it wants a digest that FFmpeg lacks."""

import http.client
import re
import socket
from contextlib import suppress

from headcount.ingest.causes import SILENCE_S
from headcount.ingest.certificates import tls_context
from headcount.settings.addresses import split_url, with_credentials

_PORTS = {"rtsp": 554, "rtsps": 322}


def digest_cause(url: str, *, tls_verify: bool) -> str | None:
    """Ask without a login, and word what is wrong with the camera's challenge, if anything is."""
    digests = [each for each in _challenges(url, tls_verify) if each.lower().startswith("digest")]
    # FFmpeg answers the last, and only in MD5.
    found = re.search(r'(?i)algorithm="?(SHA-(256|512))', digests[-1]) if digests else None
    if not found:
        return None
    return (
        f"unauthorized (401): the camera asks for a {found[1].upper()} digest, and RTSP logins "
        "work only with MD5; in the camera's own settings, set the RTSP digest algorithm to MD5"
    )


def _challenges(url: str, tls_verify: bool) -> list[str]:
    parts = split_url(url)
    address = parts.hostname, parts.port or _PORTS[parts.scheme]
    request = f"DESCRIBE {with_credentials(url, '', '')} RTSP/1.0\r\nCSeq: 1\r\n\r\n"
    with suppress(OSError, http.client.HTTPException):
        connection = socket.create_connection(address, SILENCE_S)
        if parts.scheme == "rtsps":
            context = tls_context(verify=tls_verify)
            connection = context.wrap_socket(connection, server_hostname=parts.hostname)
        with connection, connection.makefile("rb") as reply:
            connection.sendall(request.encode())
            reply.readline(1000)
            return http.client.parse_headers(reply).get_all("WWW-Authenticate", [])
    return []
