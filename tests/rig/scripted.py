"""An RTSP camera that sends exactly the packets of a script, from its start to each client."""

import math
import re
import socket
import socketserver
import struct
import threading
import time
from base64 import b64encode
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import count

import av

from tests.rig.faulty import _messages, _serving

FPS = 25
CLOCK_HZ = 90_000
_PAYLOAD_BYTES = 600
_ENCODERS = {
    "h264": ("libx264", "x264-params", ""),
    "hevc": ("libx265", "x265-params", ":open-gop=0:log-level=none:pools=none:frame-threads=1"),
}


@dataclass(frozen=True)
class Clip:
    """`frames` holds each frame's RTP payloads. None stands for one that is lost on the way."""

    codec: str
    parameter_sets: dict[str, bytes]
    frames: list[list[bytes | None]]

    def edited(self, index, edit):
        frames = [*self.frames[:index], edit(self.frames[index]), *self.frames[index + 1 :]]
        return replace(self, frames=frames)


def encode(pictures, codec, key_every, tuning=""):
    """Encode RGB pictures as a camera does: no B-frames, and key frames at a fixed interval."""
    name, option, extra = _ENCODERS[codec]
    encoder = av.CodecContext.create(name, "w")
    encoder.height, encoder.width = pictures[0].shape[:2]
    encoder.pix_fmt, encoder.time_base, encoder.thread_count = "yuv420p", Fraction(1, FPS), 1
    fixed = f"keyint={key_every}:min-keyint={key_every}:scenecut=0:bframes=0{extra}{tuning}"
    encoder.options = {"preset": "veryfast", "crf": "20", option: fixed}
    packets = []
    for index, picture in enumerate(pictures):
        frame = av.VideoFrame.from_ndarray(picture, "rgb24").reformat(format="yuv420p")
        frame.pts = index
        packets += encoder.encode(frame)
    frames = [re.split(b"\0?\0\0\1", bytes(each))[1:] for each in packets + encoder.encode()]
    names = ("sps", "pps") if codec == "h264" else ("vps", "sps", "pps")
    payloads = [[part for unit in units for part in _fragments(unit, codec)] for units in frames]
    return Clip(codec, dict(zip(names, frames[0], strict=False)), payloads)


def _fragments(unit, codec):
    """Split a NAL unit as RFC 6184 (H.264) and RFC 7798 (HEVC) do."""
    if len(unit) <= _PAYLOAD_BYTES:
        return [unit]
    if codec == "h264":
        head, kind, body = bytes([unit[0] & 0xE0 | 28]), unit[0] & 0x1F, unit[1:]
    else:
        head, kind, body = bytes([49 << 1, unit[1]]), unit[0] >> 1, unit[2:]
    parts = [body[at : at + _PAYLOAD_BYTES] for at in range(0, len(body), _PAYLOAD_BYTES)]
    marks = [0x80, *[0] * (len(parts) - 2), 0x40]
    return [head + bytes([mark | kind]) + part for mark, part in zip(marks, parts, strict=True)]


class ScriptedCamera:
    """Plays a clip in a loop over RTSP, on TCP or UDP, in real time.

    Args:
        start: The frame at which a client joins.
        stamp_s: Gives the timestamp of the frame that is sent so many seconds into a session.
        seconds: It hangs up after so long, and serves nobody after that.
        announced: Whether the SDP holds the parameter sets, or only the key frames do.

    Attributes:
        connections, open: How many clients came, and how many are still there.
        sessions: Those that were set up and not torn down, as a camera would count them.
    """

    def __init__(self, clip, *, start=0, stamp_s=float, seconds=math.inf, announced=True):
        self._clip, self._start, self._stamp_s, self._announced = clip, start, stamp_s, announced
        self._seconds, self._ended = seconds, False
        self._clients, self.sessions = {}, set()

    def __enter__(self):
        server = socketserver.ThreadingTCPServer(
            ("127.0.0.1", 0), lambda client, *_: self._serve(client)
        )
        self._context = _serving(server)
        self.url = f"rtsp://127.0.0.1:{self._context.__enter__()}/stream"
        return self

    def __exit__(self, *error):
        self._context.__exit__(*error)

    @property
    def connections(self):
        return len(self._clients)

    @property
    def open(self):
        return sum(not left.is_set() for left in list(self._clients.values()))

    def _serve(self, client):
        if self._ended:
            return
        left, sending = self._clients.setdefault(client, threading.Event()), threading.Lock()
        udp_port = None

        def send(packet):
            with sending, suppress(OSError):
                if udp_port:
                    udp.sendto(packet, ("127.0.0.1", int(udp_port[1])))
                else:
                    client.sendall(b"$\0" + len(packet).to_bytes(2) + packet)

        def play():
            self._play(send, left)
            with suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)

        with socket.socket(type=socket.SOCK_DGRAM) as udp, suppress(OSError):
            udp.bind(("127.0.0.1", 0))
            for request in (each.decode() for each in _messages(client) if each[:1] != b"$"):
                if request.startswith("SETUP"):
                    self.sessions.add(client)
                    udp_port = re.search(r"client_port=(\d+)", request)
                elif request.startswith("TEARDOWN"):
                    self.sessions.discard(client)
                with sending:
                    client.sendall(self._reply(request))
                if request.startswith("PLAY"):
                    threading.Thread(target=play, daemon=True).start()
        left.set()

    def _reply(self, request):
        body = self._description() if request.startswith("DESCRIBE") else ""
        echoed = re.findall(r"(?:CSeq|Transport): [^\r]+", request)
        lines = ["RTSP/1.0 200 OK", *echoed, "Session: 1", f"Content-Length: {len(body)}"]
        return "\r\n".join([*lines, "", body]).encode()

    def _description(self):
        sets = {name: b64encode(unit).decode() for name, unit in self._clip.parameter_sets.items()}
        if self._clip.codec == "h264":
            name, told = "H264", "packetization-mode=1;sprop-parameter-sets={sps},{pps}"
        else:
            name, told = "H265", "sprop-vps={vps};sprop-sps={sps};sprop-pps={pps}"
        lines = ["v=0", "s=camera", "m=video 0 RTP/AVP 96", f"a=rtpmap:96 {name}/{CLOCK_HZ}"]
        if self._announced:
            lines.append(f"a=fmtp:96 {told.format(**sets)}")
        return "\r\n".join([*lines, "a=control:video", ""])

    def _play(self, send, left):
        started_s, numbers, frames = time.monotonic(), count(), self._clip.frames
        for index in count():
            if left.wait(max(started_s + index / FPS - time.monotonic(), 0)):
                return
            if index >= self._seconds * FPS:
                self._ended = True
                return
            stamp = round(self._stamp_s(index / FPS) * CLOCK_HZ) % 2**32
            payloads = frames[(self._start + index) % len(frames)]
            for place, (payload, number) in enumerate(zip(payloads, numbers, strict=False), 1):
                if payload is not None:
                    kind = 96 | (0x80 if place == len(payloads) else 0)
                    send(struct.pack(">BBHII", 0x80, kind, number % 2**16, stamp, 1) + payload)
