"""The service's log, on standard error."""

import logging

from pythonjsonlogger.json import JsonFormatter

from headcount.settings.server import LogFormat


def start_logging(form: LogFormat) -> None:
    handler = logging.StreamHandler()
    if form == "json":
        names = {"levelname": "level", "name": "logger"}
        fields = "%(levelname)s %(name)s %(message)s"
        handler.setFormatter(JsonFormatter(fields, rename_fields=names, timestamp="time"))
    logging.basicConfig(
        format="%(asctime)s %(levelname)s %(message)s", handlers=[handler], force=True
    )
    logging.captureWarnings(True)
    logging.getLogger("headcount").setLevel(logging.INFO)
