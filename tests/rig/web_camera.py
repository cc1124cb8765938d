"""A camera's web server, proxies, and a reader of cameras that needs no service."""

import base64
import hashlib
import queue
import re
import select
import socket
import ssl
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from headcount.ingest.camera_reader import CameraReader
from headcount.settings.camera import CameraSettings
from tests.rig.faulty import PASSWORD, USER, _serving


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(OSError):
            super().handle()

    def reply(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)


@contextmanager
def web_camera(pages, *, login=None, certificate=None, content_type="text/plain"):
    """Serve pages by their exact targets, and give the server, with its `url` and `asked`.

    A page is bytes, the text of a URL to redirect to, or a function of the request's handler.
    `login` is `Basic`, or the algorithm of a digest.
    """

    class Handler(_Handler):
        def do_POST(self):
            self.body = self.rfile.read(int(self.headers["Content-Length"]))
            self.do_GET()

        def do_GET(self):
            credentials, page = self.headers.get("Authorization", ""), pages.get(self.path)
            server.asked.append((self.path, credentials))
            if login and not _is_right(login, credentials, self.command):
                digest = f'Digest realm="camera", nonce="1234", qop="auth", algorithm={login}'
                self.reply(401, WWW_Authenticate='Basic realm="c"' if login == "Basic" else digest)
            elif page is None:
                self.reply(404)
            elif callable(page):
                page(self)
            elif isinstance(page, str):
                self.reply(302, Location=page)
            elif span := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", "")):
                self.reply(206, page[int(span[1]) : int(span[2] or len(page)) + 1])
            else:
                self.reply(200, page, Content_Type=content_type, Accept_Ranges="bytes")

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    if certificate:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        certificate.configure_cert(context)
        server.socket = context.wrap_socket(server.socket, server_side=True)
    with _serving(server) as port:
        server.url, server.asked = f"http{'s' if certificate else ''}://127.0.0.1:{port}", []
        yield server


def _is_right(login, credentials, method):
    if login == "Basic":
        return credentials == f"Basic {base64.b64encode(f'{USER}:{PASSWORD}'.encode()).decode()}"

    def digest(*parts):
        return hashlib.new(login.replace("-", ""), ":".join(parts).encode()).hexdigest()

    said = dict(re.findall(r'(\w+)="?([^",]*)', credentials))
    if "response" not in said:
        return False
    secret, asked = digest(USER, "camera", PASSWORD), digest(method, said["uri"])
    return said["response"] == digest(secret, "1234", said["nc"], said["cnonce"], "auth", asked)


@contextmanager
def proxy(upstream_port=None):
    """Pass every request to one loopback port, whatever host it names. With none, refuse all."""

    class Handler(_Handler):
        def do_GET(self):
            self._pass_on(f"GET {urlsplit(self.path).path} HTTP/1.0\r\n\r\n".encode(), b"")

        def do_CONNECT(self):
            self._pass_on(b"", b"HTTP/1.1 200 OK\r\n\r\n")

        def _pass_on(self, request, answer):
            server.asked.append(self.path)
            self.close_connection = True
            if not upstream_port:
                return self.reply(403)
            with socket.create_connection(("127.0.0.1", upstream_port)) as upstream:
                upstream.sendall(request)
                self.wfile.write(answer)
                other = {upstream: self.connection, self.connection: upstream}
                while data := (ready := select.select(other, [], [])[0][0]).recv(1 << 16):
                    other[ready].sendall(data)
            return None

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    with _serving(server) as port:
        server.address, server.asked = f"127.0.0.1:{port}", []
        yield server


@contextmanager
def under_path(prefix, service):
    """Serve a service's GET routes under a path, as a reverse proxy does, and give that URL."""

    class Handler(_Handler):
        def do_GET(self):
            if not self.path.startswith(f"{prefix}/"):
                return self.reply(404)
            reply = service.http.get(self.path.removeprefix(prefix))
            kind = reply.headers.get("content-type", "text/plain")
            return self.reply(reply.status_code, reply.content, Content_Type=kind)

    class Server(ThreadingHTTPServer):
        # A browser opens more connections at once than the default of 5, and would wait for each.
        request_queue_size = 64

    with _serving(Server(("127.0.0.1", 0), Handler)) as port:
        yield f"http://127.0.0.1:{port}{prefix}/"


class _Heard(queue.Queue):
    def __getattr__(self, _):
        return lambda *_: None

    def on_frame(self, decoded):
        self.put(decoded)

    def on_failure(self, cause):
        self.put(cause)


def read_camera(url, count=1, **settings):
    """Give a camera's first frames, or the cause of the failure that comes before them."""
    heard, frames = _Heard(), []
    reader = CameraReader(CameraSettings(id="cam", url=url, **settings), heard, None)
    reader.start()
    try:
        while len(frames) < count:
            frames.append(heard.get(timeout=40))
            if isinstance(frames[-1], str):
                return frames[-1]
        return frames
    finally:
        reader.stop()
        reader.join(10)
