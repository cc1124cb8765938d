"""Puts back into an edited address what its editor was never shown."""

import re

from headcount.settings.addresses import LOGIN, MASK, displayed

_PARTS = re.compile(rf"(?s)(\w+://)({LOGIN})?(.*)")


def is_masked(url: str) -> bool:
    return url.endswith((f"/{MASK}", f"?{MASK}"))


def stands_for(shown: str, stored: str) -> bool:
    """Whether `shown` is the stored URL without its login, and perhaps with its end masked."""
    if shown == displayed(stored):
        return True
    parts = _PARTS.fullmatch(stored)
    whole = parts[1].lower() + parts[3] if parts else stored
    return is_masked(shown) and whole.startswith(shown.removesuffix(MASK))


def with_hidden_parts(edited: str, stored: str) -> str:
    """Put back what the masks stand for: the login, and the end of the address.

    A login that is left out is kept too, but never follows to another host unasked.
    """
    shown, old, new = displayed(stored), _PARTS.fullmatch(stored), _PARTS.fullmatch(edited.strip())
    if edited == shown:
        return stored
    # Of an address that is masked as a whole, nobody knows which part is the login.
    if not (old and new) or shown.endswith(f"://{MASK}"):
        return edited.replace(f"://{MASK}@", "://", 1)
    rest = new[3]
    if shown.endswith(MASK) and rest.endswith(shown[-len(MASK) - 1 :]):
        rest = rest.removesuffix(MASK) + (old[1] + old[3])[len(shown) - len(MASK) :]
    kept = new[2] == f"{MASK}@" or (not new[2] and _host(new[3]) == _host(old[3]))
    return new[1] + ((old[2] if kept else new[2]) or "") + rest


def _host(after_login: str) -> str:
    return re.split(r"[/?#]", after_login, maxsplit=1)[0].lower()
