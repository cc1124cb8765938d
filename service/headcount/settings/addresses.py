"""Camera URLs: which are allowed, how credentials join them, and how they may be shown.

No message here quotes a URL, because a mistyped one hides its secret in unknown places.
"""

import re
from pathlib import Path
from urllib.parse import SplitResult, quote, unquote_to_bytes, urlsplit

SCHEMES = ("rtsp", "rtsps", "rtmp", "rtmps", "http", "https")
MQTT_SCHEMES = ("mqtt", "mqtts")
_MASK = "***"
_ENCODE_HINT = "give a password in its own field, or percent-encode it"
_SECRET_SEGMENT = re.compile(r"(?i)[=&;:%]|pass|pwd|token|secret|key|auth|^[\w-]{16,}(\.\w+)?$")
_HARMLESS_PARAMETER = re.compile(r"(?i)(channel|subtype|stream|profile|camera|fps)=\d{1,3}")


def is_url(source: str) -> bool:
    """Tell a URL, even a mistyped one, from a path."""
    if "://" in source:
        return True
    return bool(re.search(r"(?i)[@?=]|^(rtsp|rtmp|http)s?:", source)) and not _exists(source)


def _exists(path: str) -> bool:
    try:
        return Path(path).exists()
    except OSError:
        return False


def split_url(url: str, schemes: tuple[str, ...] = SCHEMES) -> SplitResult:
    """Parse a URL, by default one of network video, or raise ValueError."""
    if not url.lower().startswith(tuple(f"{scheme}://" for scheme in schemes)):
        raise ValueError(f"must start with one of {', '.join(f'{s}://' for s in schemes)}")
    if not url.isprintable():
        raise ValueError("must not hold control characters")
    # Brackets in a password would be taken for an IPv6 address.
    url = re.sub(r"^\w+://[^/?#]*@", lambda found: quote(found[0], safe="%:@/"), url)
    try:
        parts = urlsplit(url)
        valid = parts.port != 0 and re.fullmatch(r"[\w.:%-]+", parts.hostname or "")
    except ValueError:
        valid = None
    if not valid:
        raise ValueError(f"has no valid host and port; {_ENCODE_HINT}")
    return parts


def login_of(
    url: str, username: str | None, password: str | None, schemes: tuple[str, ...] = SCHEMES
) -> tuple[bytes, bytes]:
    """The fields win over credentials in the URL."""
    parts = split_url(url, schemes)
    user, secret = (
        unquote_to_bytes(in_url or "") if field is None else field.encode()
        for field, in_url in ((username, parts.username), (password, parts.password))
    )
    return user, secret


def with_credentials(url: str, username: str | None, password: str | None) -> str:
    """Give the URL to open, with the `login_of` it encoded once."""
    parts = split_url(url)
    user, secret = (quote(each, safe="") for each in login_of(url, username, password))
    login = f"{user}:{secret}@" if user or secret else ""
    # FFmpeg reads what follows a space in an RTMP URL as options.
    return parts._replace(netloc=login + _host(parts)).geturl().replace(" ", "%20")


def displayed(source: str) -> str:
    """Give a URL without its credentials or any part that might be a secret; a path as it is."""
    if not is_url(source):
        return source
    parts = split_url(source)
    if "@" in parts.path + parts.query + parts.fragment:
        # A password with a raw / ? or # can make even the host a part of it.
        return f"{parts.scheme}://{_MASK}"
    segments = parts.path.split("/")
    first_secret = next(
        (i for i, part in enumerate(segments) if _SECRET_SEGMENT.search(part)), None
    )
    if first_secret is not None:
        return f"{parts.scheme}://{_host(parts)}{'/'.join([*segments[:first_secret], _MASK])}"
    harmless = all(map(_HARMLESS_PARAMETER.fullmatch, parts.query.split("&")))
    query = parts.query if harmless or not parts.query else _MASK
    return parts._replace(netloc=_host(parts), query=query, fragment="").geturl()


def _host(parts: SplitResult) -> str:
    return parts.netloc.rpartition("@")[2]
