"""TLS for cameras: what is trusted, and why a certificate was refused."""

import socket
import ssl
from contextlib import suppress

from headcount.http_client import verifying_context
from headcount.ingest.causes import SILENCE_S
from headcount.ingest.proxy import proxy_for
from headcount.settings.addresses import split_url

_PORTS = {"rtsps": 322, "rtmps": 443, "https": 443}
# By OpenSSL's X509_V_ERR codes.
_FAULTS = {
    9: "is not valid yet",
    10: "has expired",
    18: "is self-signed",
    19: "comes from a self-signed authority",
    62: "is for another host",
    64: "is for another address",
}


def tls_context(*, verify: bool) -> ssl.SSLContext:
    if verify:
        return verifying_context()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    # Old cameras speak only old versions of TLS.
    context.minimum_version = ssl.TLSVersion.MINIMUM_SUPPORTED
    context.set_ciphers("DEFAULT:@SECLEVEL=0")
    return context


def tls_cause(error: ssl.SSLError, *, verify: bool) -> str:
    cure = "if you know that it is your camera, trust it by setting `tls_verify` to false"
    if isinstance(error, ssl.SSLCertVerificationError):
        fault = _FAULTS.get(error.verify_code, "is self-signed or from an unknown authority")
        return f"cannot connect: the TLS certificate is not trusted, as it {fault}; {cure}"
    old = "; an old camera may need `tls_verify` set to false" if verify else ""
    return f"cannot connect: the TLS handshake failed{old}"


def handshake_error(url: str) -> ssl.SSLError | None:
    """Why a verified handshake with the URL's host fails, if TLS is why. It sends no login."""
    parts = split_url(url)
    if parts.scheme not in _PORTS or proxy_for(parts.hostname or ""):
        return None
    address = parts.hostname, parts.port or _PORTS[parts.scheme]
    with suppress(OSError, ValueError), socket.create_connection(address, SILENCE_S) as connection:
        try:
            verifying_context().wrap_socket(connection, server_hostname=parts.hostname).close()
        except ssl.SSLError as error:
            return error
    return None
