"""URLs whose secrets were taken out."""

from headcount.settings.addresses import displayed


def is_masked(url: str) -> bool:
    return url.endswith(("/***", "?***"))


def masked(url: str) -> str:
    """Give the URL as it is shown, also if a service has masked it already."""
    return url if url.endswith("://***") else displayed(url)
