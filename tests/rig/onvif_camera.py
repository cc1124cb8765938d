"""An ONVIF camera's device and media services, after the specification's WSDL and schema.

It shares no code with the client. A login is a WS-Security UsernameToken, whose digest is
Base64(SHA-1(nonce + created + password)), or else an HTTP digest.
"""

import base64
import hashlib
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import NamedTuple
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from tests.rig.servers import PASSWORD, USER
from tests.rig.web_camera import web_camera

DEVICE, MEDIA = "/onvif/device_service", "/onvif/Media"
_SPACES = {
    "env": "http://www.w3.org/2003/05/soap-envelope",
    "tds": "http://www.onvif.org/ver10/device/wsdl",
    "trt": "http://www.onvif.org/ver10/media/wsdl",
    "tt": "http://www.onvif.org/ver10/schema",
    "ter": "http://www.onvif.org/ver10/error",
}


class Profile(NamedTuple):
    """One without a `uri` is switched off."""

    name: str
    uri: str | None
    size: tuple[int, int]
    source: str = "sensor"


def _elements(**values):
    return "".join(f"<tt:{name}>{value}</tt:{name}>" for name, value in values.items())


def _fault(subcode):
    code = f"<env:Value>env:Sender</env:Value><env:Subcode><env:Value>ter:{subcode}</env:Value>"
    reason = f'<env:Reason><env:Text xml:lang="en">{subcode}</env:Text></env:Reason>'
    return 400, f"<env:Fault><env:Code>{code}</env:Subcode></env:Code>{reason}</env:Fault>"


def _described(number, profile):
    width, height = profile.size
    source = _elements(Name="source", UseCount=1, SourceToken=profile.source)
    encoder = _elements(
        Name="encoder",
        UseCount=1,
        Encoding="H264",
        Resolution=_elements(Width=width, Height=height),
        Quality=4,
        Multicast=_elements(Address=_elements(Type="IPv4"), Port=0, TTL=1, AutoStart="false"),
        SessionTimeout="PT60S",
    )
    return f"""
        <trt:Profiles token="p{number}" fixed="true">{_elements(Name=escape(profile.name))}
          <tt:VideoSourceConfiguration token="s{number}">
            {source}<tt:Bounds x="0" y="0" width="{width}" height="{height}"/>
          </tt:VideoSourceConfiguration>
          <tt:VideoEncoderConfiguration token="e{number}">{encoder}</tt:VideoEncoderConfiguration>
        </trt:Profiles>"""


class _Device:
    def __init__(self, profiles, clock_ahead, claimed, checks_token):
        self.profiles, self.clock_ahead, self.claimed = profiles, clock_ahead, claimed
        self.checks_token, self.nonces = checks_token, set()

    def __call__(self, handler):
        envelope = ElementTree.fromstring(handler.body)
        (request,) = envelope.find("env:Body", _SPACES)
        space, _, operation = request.tag[1:].partition("}")
        prefix = "tds" if handler.path == DEVICE else "trt"
        if space != _SPACES[prefix] or not hasattr(self, operation):
            status, body = _fault("ActionNotSupported")
        elif operation != "GetSystemDateAndTime" and not self._is_signed_in(envelope):
            status, body = _fault("NotAuthorized")
        elif (content := getattr(self, operation)(request, handler)) is None:
            status, body = _fault("InvalidArgVal")
        else:
            status, body = (
                200,
                f"<{prefix}:{operation}Response>{content}</{prefix}:{operation}Response>",
            )
        spaces = " ".join(f'xmlns:{name}="{uri}"' for name, uri in _SPACES.items())
        reply = f"<env:Envelope {spaces}><env:Body>{body}</env:Body></env:Envelope>"
        handler.reply(status, reply.encode(), Content_Type="application/soap+xml; charset=utf-8")

    def _now(self):
        return datetime.now(UTC) + self.clock_ahead

    def _is_signed_in(self, envelope):
        if not self.checks_token:
            return True
        user, digest, nonce, created = (
            envelope.findtext(
                f"env:Header/{{*}}Security/{{*}}UsernameToken/{{*}}{name}", "", _SPACES
            )
            for name in ("Username", "Password", "Nonce", "Created")
        )
        right = hashlib.sha1(base64.b64decode(nonce) + (created + PASSWORD).encode()).digest()
        if (user, digest) != (USER, base64.b64encode(right).decode()) or nonce in self.nonces:
            return False
        self.nonces.add(nonce)
        return abs(datetime.fromisoformat(created) - self._now()) < timedelta(minutes=1)

    def GetSystemDateAndTime(self, *_):  # noqa: N802
        now = self._now()
        time = _elements(Hour=now.hour, Minute=now.minute, Second=now.second)
        date = _elements(Year=now.year, Month=now.month, Day=now.day)
        told = _elements(
            DateTimeType="Manual",
            DaylightSavings="false",
            UTCDateTime=_elements(Time=time, Date=date),
        )
        return f"<tds:SystemDateAndTime>{told}</tds:SystemDateAndTime>"

    def GetCapabilities(self, _, handler):  # noqa: N802
        address = f"http://{self.claimed or handler.headers['Host']}{MEDIA}"
        media = _elements(XAddr=address, StreamingCapabilities=_elements(RTP_RTSP_TCP="true"))
        return f"<tds:Capabilities>{_elements(Media=media)}</tds:Capabilities>"

    def GetProfiles(self, *_):  # noqa: N802
        return "".join(_described(*each) for each in enumerate(self.profiles))

    def GetStreamUri(self, request, _):  # noqa: N802
        protocol = request.findtext("trt:StreamSetup/tt:Transport/tt:Protocol", "", _SPACES)
        uri = self.profiles[int(request.findtext("trt:ProfileToken", "", _SPACES)[1:])].uri
        if not uri or protocol != "RTSP":
            return None
        lasting = {"InvalidAfterConnect": "false", "InvalidAfterReboot": "false", "Timeout": "PT0S"}
        return f"<trt:MediaUri>{_elements(Uri=escape(uri), **lasting)}</trt:MediaUri>"


@contextmanager
def onvif_camera(profiles, *, clock_ahead=timedelta(), claimed=None, **options):
    """`claimed` is the host and port that it gives as its own. `options` are `web_camera`'s."""
    device = _Device(profiles, clock_ahead, claimed, checks_token="login" not in options)
    with web_camera({DEVICE: device, MEDIA: device}, **options) as server:
        server.host = server.url.removeprefix("http://")
        yield server
