"""Asks a camera over ONVIF for its streams. Import it only for that, as its libraries are heavy.

The library's `ONVIFCamera` is not used. It follows redirects, never checks a certificate, and takes
`http_proxy` out of the whole process's environment.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from datetime import UTC, datetime, timedelta
from importlib.resources import files
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import httpx
from onvif import SERVICES, ONVIFError, ONVIFService
from zeep.exceptions import Error as SoapError
from zeep.exceptions import Fault
from zeep.wsdl.utils import etree_to_string

from headcount.ingest.causes import status_cause
from headcount.ingest.web import WebClient
from headcount.settings.addresses import split_url
from headcount.settings.onvif import OnvifDevice
from headcount_models.errors import HeadcountError

_MAX_STREAMS, _MAX_REPLY_BYTES, _PATIENCE_S = 64, 2 << 20, 30.0
_NOT_ONVIF = "it does not answer as ONVIF does: check the port, and switch ONVIF on in the camera"
_REFUSED = f"{status_cause(401)}; many cameras have separate users for ONVIF"
# What a reply of the wrong shape raises.
_MALFORMED = SoapError, ONVIFError, AttributeError, LookupError, TypeError, ValueError
_RTSP = {"Stream": "RTP-Unicast", "Transport": {"Protocol": "RTSP"}}


class Profile(NamedTuple):
    """A stream as the camera describes it. A recorder has one `source` for each of its cameras."""

    name: str
    url: str
    source: str | None
    width: int | None
    height: int | None


def profiles_of(device: OnvifDevice) -> list[Profile]:
    """It waits for the camera, so call it in a thread. No address has a login or another host."""
    with closing(WebClient(device.url, device)) as web:
        try:
            return asyncio.run(_Session(device, web).profiles())
        except Fault as fault:
            said = " ".join(map(str, [fault.code, *(fault.subcodes or ())]))
            if any(word in said for word in ("NotAuthorized", "Authentication", "Security")):
                raise HeadcountError(_REFUSED) from None
            raise HeadcountError("the camera refuses to list its streams") from None
        except _MALFORMED:
            raise HeadcountError(_NOT_ONVIF) from None


class _Session:
    """The talk with one camera. It is also the library's transport."""

    def __init__(self, device: OnvifDevice, web: WebClient) -> None:
        self._device, self._web, self._typed = device, web, split_url(device.url)
        self._deadline_s = time.monotonic() + _PATIENCE_S
        self._clock_ahead: timedelta | None = None

    async def profiles(self) -> list[Profile]:
        async with self._service("devicemgmt", self._typed.path) as service:
            await self._read_clock(service)
        async with self._service("devicemgmt", self._typed.path) as service:
            offered = await self._call(service, "GetCapabilities", Category="Media")
        if not offered.Media:
            raise HeadcountError("this ONVIF device offers no streams of Profile S")
        async with self._service("media", urlsplit(offered.Media.XAddr).path) as media:
            described = await self._call(media, "GetProfiles") or []
            videos = [each for each in described if each.VideoSourceConfiguration][:_MAX_STREAMS]
            found = [profile for each in videos if (profile := await self._profile(media, each))]
        if not found:
            raise HeadcountError("the camera names no RTSP stream")
        return found

    async def _read_clock(self, service: Any) -> None:
        """A login holds the time, and is refused unless that is the camera's. It tells anyone."""
        with suppress(Fault, AttributeError, _UnauthorizedError):
            told = (await service.authless_GetSystemDateAndTime()).UTCDateTime
            day, hour = told.Date, told.Time
            parts = day.Year, day.Month, day.Day, hour.Hour, hour.Minute, hour.Second
            self._clock_ahead = datetime(*parts, tzinfo=UTC) - datetime.now(UTC)

    async def _profile(self, media: Any, described: Any) -> Profile | None:
        try:
            asked = {"StreamSetup": _RTSP, "ProfileToken": described.token}
            named = split_url(
                (await self._call(media, "GetStreamUri", **asked)).Uri.strip(), ("rtsp", "rtsps")
            )
        except (Fault, ValueError):
            # A camera may list a stream that is switched off.
            return None
        # Behind NAT, or after a change of address, the camera names a host that is not its own.
        host = f"[{name}]" if ":" in (name := self._typed.hostname or "") else name
        url = named._replace(netloc=f"{host}:{named.port}" if named.port else host).geturl()
        size = getattr(described.VideoEncoderConfiguration, "Resolution", None)
        width, height = (size.Width, size.Height) if size else (None, None)
        source = described.VideoSourceConfiguration.SourceToken
        return Profile(described.Name or described.token, url, source, width, height)

    async def _call(self, service: Any, operation: str, **arguments: object) -> Any:
        prefix = "" if self._device.username else "authless_"
        return await getattr(service, prefix + operation)(arguments)

    @asynccontextmanager
    async def _service(self, name: str, path: str) -> AsyncIterator[Any]:
        definition, device = SERVICES[name], self._device
        service = ONVIFService(
            self._typed._replace(path=path).geturl(),
            device.username,
            device.password or "",
            str(files("onvif") / "wsdl" / definition["wsdl"]),
            no_cache=True,
            dt_diff=self._clock_ahead,
            binding_name=f"{{{definition['ns']}}}{definition['binding']}",
        )
        own, service.transport = service.transport, self
        try:
            await service.setup()
            yield service
        finally:
            service.transport = own
            await service.close()

    async def post_xml(self, url: str, envelope: Any, headers: dict[str, str]) -> httpx.Response:
        request, body = etree_to_string(envelope), b""  # type: ignore[no-untyped-call]
        with (
            self._web.explaining(),
            closing(self._web.post(url, request, headers)) as reply,
        ):
            for chunk in reply.iter_raw():
                body += chunk
                if len(body) > _MAX_REPLY_BYTES or time.monotonic() > self._deadline_s:
                    raise HeadcountError("the camera's answer is too long, or comes too slowly")
        if reply.status_code in (401, 403):
            raise _UnauthorizedError(_REFUSED)
        if reply.is_redirect:
            raise HeadcountError("the camera redirects; if it uses HTTPS, put https:// before it")
        return httpx.Response(reply.status_code, content=body)


class _UnauthorizedError(HeadcountError):
    pass
