"""A web server on loopback that takes what a webhook posts."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def receiver(*statuses):
    """Give its URL and a list of (headers, body). It answers `statuses` in turn, and then 204.

    A status of None is no answer at all.
    """
    posts, answers, ended = [], list(statuses), threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            status = answers.pop(0) if answers else 204
            posts.append((self.headers, json.loads(body)))
            if status is None:
                ended.wait()
                return
            self.send_response(status)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/hook", posts
        finally:
            ended.set()
            server.shutdown()
