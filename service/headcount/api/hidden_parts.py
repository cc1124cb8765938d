"""Puts back into an edited address what its editor was never shown."""

import re

from headcount.settings.addresses import displayed

MASK = "***"
_PARTS = re.compile(r"(?s)(\w+://)([^/?#]*@)?(.*)")


def with_hidden_parts(edited: str, stored: str) -> str:
    """Keep the stored login unless another is given, and what a final mask stands for."""
    shown, old, new = displayed(stored), _PARTS.fullmatch(stored), _PARTS.fullmatch(edited.strip())
    if edited == shown:
        return stored
    # Of an address that is masked as a whole, nobody knows which part is the login.
    if not (old and new) or shown.endswith(f"://{MASK}"):
        return edited
    rest = new[3]
    if shown.endswith(MASK) and rest.endswith(shown[-len(MASK) - 1 :]):
        rest = rest.removesuffix(MASK) + (old[1] + old[3])[len(shown) - len(MASK) :]
    return new[1] + (new[2] or old[2] or "") + rest
