"""Cameras that misbehave, and small HTTP cameras."""

import base64
import hashlib
import re
import socket
import socketserver
import threading
import time
from contextlib import contextmanager, suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer

USER, PASSWORD = "view er", "p@s#s?w/o%41r+d: x"


@contextmanager
def _serving(server):
    server.daemon_threads, server.block_on_close = True, False
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    with server:
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


class Relay:
    """Stands in front of a real RTSP server.

    `fault` may be set at any time: `silent` passes nothing, `no-media` passes all up to the reply
    to PLAY, and `keep-alive` then passes RTCP reports only. With `login`, which is `Basic` or
    `Digest`, the relay demands USER and PASSWORD.
    """

    def __init__(self, upstream_port, fault=None, login=None):
        self.fault, self.login, self._upstream_port = fault, login, upstream_port
        self.connections, self.open = 0, 0

    def __enter__(self):
        server = socketserver.ThreadingTCPServer(
            ("127.0.0.1", 0), lambda client, *_: self._relay(client)
        )
        self._context = _serving(server)
        self.url = f"rtsp://127.0.0.1:{self._context.__enter__()}/small"
        return self

    def __exit__(self, *error):
        self._context.__exit__(*error)

    def _relay(self, client):
        self.connections += 1
        self.open += 1
        with (
            socket.create_connection(("127.0.0.1", self._upstream_port)) as upstream,
            suppress(OSError),
        ):
            threading.Thread(target=self._answer, args=(upstream, client), daemon=True).start()
            for message in _messages(client):
                if self.login and message[:1] != b"$" and not _LOGINS[self.login](message.decode()):
                    client.sendall(_challenge(message, self.login))
                elif self.fault != "silent":
                    upstream.sendall(re.sub(rb"Authorization:.*\r\n", b"", message))
            upstream.shutdown(socket.SHUT_RDWR)
        self.open -= 1

    def _answer(self, upstream, client):
        with suppress(OSError):
            for message in _messages(upstream):
                is_media = message[:1] == b"$"
                if self.fault is None or (self.fault != "silent" and not is_media):
                    client.sendall(message)
                elif self.fault == "keep-alive":
                    client.sendall(b"$\x01\x00\x08\x80\xc9\x00\x01\x00\x00\x00\x01")


def _messages(connection):
    """Split an RTSP connection into text messages and interleaved packets."""
    with connection.makefile("rb") as reader:
        while message := reader.read(4):
            if message[:1] == b"$":
                yield message + reader.read(int.from_bytes(message[2:]))
                continue
            while not message.endswith(b"\r\n\r\n") and (line := reader.readline()):
                message += line
            length = re.search(rb"Content-Length: (\d+)", message)
            yield message + (reader.read(int(length[1])) if length else b"")


def _challenge(request, login):
    sequence = re.search(rb"CSeq: \d+", request)[0]
    demand = f'WWW-Authenticate: {login} realm="camera", nonce="1234"'.encode()
    return b"\r\n".join([b"RTSP/1.0 401 Unauthorized", sequence, demand, b"", b""])


def _digest_is_right(request):
    def md5(*parts):
        return hashlib.md5(":".join(parts).encode()).hexdigest()

    fields = dict(re.findall(r'(\w+)="([^"]*)"', request))
    asked = md5(request.split()[0], fields.get("uri", ""))
    return fields.get("response") == md5(md5(USER, "camera", PASSWORD), "1234", asked)


def _basic_is_right(request):
    return f"Basic {base64.b64encode(f'{USER}:{PASSWORD}'.encode()).decode()}\r\n" in request


_LOGINS = {"Basic": _basic_is_right, "Digest": _digest_is_right}


def web_folder(folder):
    """Serve a folder over HTTP, and give the port."""
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    return _serving(ThreadingHTTPServer(("127.0.0.1", 0), handler))


def mjpeg_camera(jpeg, fps):
    """Send one picture over and over as multipart MJPEG, and give the port."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg)
            with suppress(OSError):
                while True:
                    self.wfile.write(head + jpeg + b"\r\n")
                    time.sleep(1 / fps)

    return _serving(ThreadingHTTPServer(("127.0.0.1", 0), Handler))


@contextmanager
def one_address(ports):
    """Lead each new connection to the last of `ports`, as a DNS name would. Give the own port."""

    def pump(source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                target.sendall(data)
            target.shutdown(socket.SHUT_RDWR)

    def relay(client, *_):
        with socket.create_connection(("127.0.0.1", ports[-1])) as upstream:
            threading.Thread(target=pump, args=(upstream, client), daemon=True).start()
            pump(client, upstream)

    with _serving(socketserver.ThreadingTCPServer(("127.0.0.1", 0), relay)) as port:
        yield port
