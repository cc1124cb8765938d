"""A camera that is asked for its streams over ONVIF."""

from typing import Annotated

from pydantic import ConfigDict, Field, StringConstraints, field_validator

from headcount.settings.addresses import split_url
from headcount.settings.fields import Strict, Text

_DEVICE_SERVICE = "/onvif/device_service"


def _device_url(host: str) -> str:
    parts = split_url(host if "://" in host else f"http://{host}", ("http", "https"))
    # An address that was copied from the browser leads to the camera's web pages.
    path = parts.path if "onvif" in parts.path.lower() else _DEVICE_SERVICE
    return f"{parts.scheme}://{parts.netloc}{path}"


class OnvifDevice(Strict):
    model_config = ConfigDict(json_schema_extra={"examples": [{"host": "camera.example"}]})

    host: Annotated[
        str,
        StringConstraints(strip_whitespace=True, max_length=300),
        Field(description="With the port unless that is 80, and with https:// for TLS"),
    ]
    username: Text | None = None
    password: Annotated[Text | None, Field(repr=False)] = None
    tls_verify: Annotated[bool, Field(description="Refuse an untrusted certificate")] = True

    @field_validator("host")
    @classmethod
    def _valid_host(cls, host: str) -> str:
        if "@" in host:
            raise ValueError("must hold no login; give that in its own fields")
        try:
            _device_url(host)
        except ValueError:
            raise ValueError("must be like 192.168.1.20, cam.example:8000 or https://cam") from None
        return host

    @property
    def url(self) -> str:
        return _device_url(self.host)
