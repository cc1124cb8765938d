"""Starts real mediamtx, Redis, Mosquitto and Prometheus on free loopback ports."""

import base64
import getpass
import hashlib
import os
import shutil
import socket
import subprocess
import threading
import time
from contextlib import ExitStack, contextmanager

import av
import trustme
import yaml

from tests.rig.media import ROOT
from tests.rig.waiting import eventually

# mediamtx cannot take a colon in a Basic password, so `faulty.Relay` tests that.
USER, PASSWORD = "view er", "p@s#s?w/o%41r+d x"
_handed_out = set()
# Each test process keeps to its own ports, because one may be free for a while before its use.
_WORKERS = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1"))
_WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))


def free_port():
    while True:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        if port not in _handed_out and port // 2 % _WORKERS == _WORKER:
            _handed_out.add(port)
            return port


def _accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def installed(program):
    tools = [str(ROOT / ".tools" / each) for each in ("bin", "sbin", "postgres/bin")]
    tools.append("/opt/headcount-test-postgres/bin")
    path = shutil.which(program, path=os.pathsep.join([os.environ["PATH"], *tools]))
    assert path, f"{program} is missing; run `make servers postgres`"
    return path


@contextmanager
def _running(folder, port, program, *arguments):
    path = installed(program)
    log = folder / f"{program}.log"
    with log.open("w") as file:
        process = subprocess.Popen([path, *arguments], cwd=folder, stdout=file, stderr=file)
    try:
        eventually(lambda: _accepts(port) or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        yield process
    finally:
        process.kill()
        process.wait()


@contextmanager
def redis_server(folder, port=None, *flags):
    port = port or free_port()
    common = "--port", str(port), "--bind", "127.0.0.1", "--save", ""
    with _running(folder, port, "redis-server", *common, *map(str, flags)):
        yield f"redis://127.0.0.1:{port}"


@contextmanager
def sentinel(folder, config):
    port = free_port()
    (folder / "sentinel.conf").write_text(f"port {port}\nbind 127.0.0.1\n{config}")
    with _running(folder, port, "redis-server", "sentinel.conf", "--sentinel"):
        yield f"127.0.0.1:{port}"


@contextmanager
def mosquitto(folder, port, *more):
    """Give its process. It forgets all when it ends. `more` are further lines of its config."""
    # As root, it would change to a user who cannot read the folder.
    lines = f"user {getpass.getuser()}", f"listener {port} 127.0.0.1", "allow_anonymous true", *more
    (folder / "mosquitto.conf").write_text("\n".join([*lines, ""]))
    with _running(folder, port, "mosquitto", "-c", "mosquitto.conf") as process:
        yield process


@contextmanager
def prometheus(folder, target, token):
    job = {
        "job_name": "headcount",
        "authorization": {"credentials": token},
        "static_configs": [{"targets": [target]}],
    }
    config = {"global": {"scrape_interval": "1s"}, "scrape_configs": [job]}
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    port = free_port()
    with _running(folder, port, "prometheus", f"--web.listen-address=127.0.0.1:{port}"):
        yield f"http://127.0.0.1:{port}"


def _hashed(text):
    return "sha256:" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


class MediaServer(ExitStack):
    """Paths that start with `locked` need USER and PASSWORD to read."""

    def __init__(self, folder, transports=("tcp", "udp")):
        super().__init__()
        self.ports = {name: free_port() for name in ("rtsp", "rtsps", "rtmp", "http")}
        authority = trustme.CA()
        self.authority = folder / "authority.pem"
        authority.cert_pem.write_to_path(self.authority)
        authority.issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(
            folder / "tls.pem"
        )
        # RTP takes an even port and RTCP the next.
        rtp, srtp = (free_port() // 2 * 2 for _ in range(2))
        ports = {
            "rtp": rtp,
            "rtcp": rtp + 1,
            "srtp": srtp,
            "srtcp": srtp + 1,
            "hls": self.ports["http"],
        }
        ports |= {name: self.ports[name] for name in ("rtsp", "rtsps", "rtmp")}
        anyone = [{"action": "publish"}, {"action": "read", "path": "~^[^l]"}]
        config = {f"{name}Address": f"127.0.0.1:{port}" for name, port in ports.items()} | {
            "rtspTransports": list(transports),
            "rtspEncryption": "optional",
            "rtspServerKey": "tls.pem",
            "rtspServerCert": "tls.pem",
            "hlsVariant": "mpegts",
            "webrtc": False,
            "srt": False,
            "authInternalUsers": [
                {"user": "any", "permissions": anyone},
                {
                    "user": _hashed(USER),
                    "pass": _hashed(PASSWORD),
                    "permissions": [{"action": "read"}],
                },
            ],
            "paths": {"all_others": {}},
        }
        (folder / "mediamtx.yml").write_text(yaml.safe_dump(config))
        self.enter_context(_running(folder, self.ports["http"], "mediamtx", "mediamtx.yml"))

    def url(self, path, scheme="rtsp"):
        return f"{scheme}://127.0.0.1:{self.ports[scheme]}/{path}"

    @contextmanager
    def publishing(self, path, *clips):
        """Send the clips' packets over RTSP in real time, one clip after another, in a loop."""
        stop, live = threading.Event(), threading.Event()
        thread = threading.Thread(target=_publish, args=(self.url(path), clips, stop, live))
        thread.start()
        try:
            assert live.wait(20)
            yield self.url(path)
        finally:
            stop.set()
            thread.join()


def _publish(url, clips, stop, live):
    with av.open(url, "w", "rtsp", options={"rtsp_transport": "tcp"}) as out:
        with av.open(clips[0]) as first:
            stream = out.add_stream_from_template(first.streams[0])
        start_s, offset_s = time.monotonic(), 0
        while True:
            for clip in clips:
                with av.open(clip) as source:
                    packets = [packet for packet in source.demux() if packet.size]
                    first_pts = packets[0].pts
                    for packet in packets:
                        at_s = offset_s + (packet.pts - first_pts) * packet.time_base
                        end_s = at_s + packet.duration * packet.time_base
                        if stop.wait(max(start_s + at_s - time.monotonic(), 0)):
                            return
                        packet.pts = packet.dts = round(at_s / packet.time_base)
                        packet.stream = stream
                        out.mux(packet)
                        live.set()
                offset_s = end_s
