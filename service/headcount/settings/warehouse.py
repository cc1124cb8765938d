"""A site's name, and the address of the warehouse."""

import re
from typing import Annotated

from pydantic import AfterValidator


def _site_name(name: str) -> str:
    """It is a part of a PostgreSQL role's name, which holds 63 bytes."""
    if not re.fullmatch(r"[a-z0-9][a-z0-9_.-]{0,39}", name := name.strip().lower()):
        raise ValueError("must be up to 40 Latin letters, digits, _ . and -, such as berlin-2")
    return name


def _postgres_url(url: str) -> str:
    # A part of a password with a raw @ or / would otherwise be logged as the host.
    if not re.fullmatch(r"postgres(ql)?://([^@/?]*@[^@]*|[^@]*)", url):
        raise ValueError(
            "must be like postgresql://USER:PASSWORD@HOST/DATABASE; percent-encode the password"
        )
    return url


SiteName = Annotated[str, AfterValidator(_site_name)]
PostgresUrl = Annotated[str, AfterValidator(_postgres_url)]
