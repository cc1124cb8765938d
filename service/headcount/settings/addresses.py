"""Camera URLs: which are allowed, how credentials join them, and how they may be shown.

No message here quotes a URL, because a mistyped one hides its secret in unknown places.
"""

import re
from pathlib import Path
from urllib.parse import SplitResult, quote, unquote, unquote_to_bytes, urlsplit

from headcount.settings.secret_parts import is_harmless_query, may_be_secret

SCHEMES = ("rtsp", "rtsps", "rtmp", "rtmps", "http", "https")
MQTT_SCHEMES = ("mqtt", "mqtts")
MASK = "***"
# No camera's URL has a fragment, so a # before an @ belongs to the password.
LOGIN = r"[^/?]*@"
_ENCODE_HINT = "give a password in its own field, or percent-encode it"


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
    url = re.sub(rf"^\w+://{LOGIN}", lambda found: quote(found[0], safe="%:@/"), url)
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


def has_ambiguous_login(url: str) -> bool:
    """Whether an @ after the host may be the end of a password that holds a / or a ?."""
    if "@" not in url or not is_url(url):
        return False
    parts = split_url(url)
    if re.fullmatch(r"\d+(\.\d+){3}|localhost|.*:.*", parts.hostname or ""):
        # Such a host is neither a user's name nor a part of a password.
        return False
    between, at, _ = f"{parts.path}?{parts.query}#{parts.fragment}".rpartition("@")
    return bool(at) and ("@" in parts.netloc or (":" in parts.netloc and "=" not in between))


def displayed(source: str) -> str:
    """Give a URL without its credentials or any part that might be a secret; a path as it is."""
    if not is_url(source) or source.partition("://")[2] == MASK:
        return source
    parts = split_url(source)
    if "@" in parts.path + parts.query + parts.fragment:
        # A password with a raw / or ? can make even the host a part of it.
        return f"{parts.scheme}://{MASK}"
    parts, segments = parts._replace(netloc=_host(parts), fragment=""), parts.path.split("/")
    for index, segment in enumerate(segments):
        if may_be_secret(unquote(segment)):
            return parts._replace(path="/".join([*segments[:index], MASK]), query="").geturl()
    return (parts if is_harmless_query(parts.query) else parts._replace(query=MASK)).geturl()


def _host(parts: SplitResult) -> str:
    return parts.netloc.rpartition("@")[2]
