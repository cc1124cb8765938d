"""A real PostgreSQL on a free loopback port, which a test can stop and start again."""

import os
import shutil
import signal
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg
import trustme

from tests.rig.servers import free_port, installed
from tests.rig.waiting import eventually

_NOBODY = 65534
_QUICK = "fsync=off", "shared_buffers=16MB", "jit=off"


class Postgres(ExitStack):
    """`url` is its owner's. Its certificate is for `db.example`, by `authority`."""

    def __init__(self):
        super().__init__()
        # Only their owner can enter pytest's folders.
        self._folder = folder = Path(self.enter_context(TemporaryDirectory(prefix="postgres-")))
        self._programs, self.port = Path(installed("initdb")).resolve().parent, free_port()
        self.url = f"postgresql://owner:owner@127.0.0.1:{self.port}/postgres"
        (folder / "password").write_text("owner")
        authority, self.authority = trustme.CA(), folder / "authority.pem"
        authority.cert_pem.write_to_path(self.authority)
        pem = authority.issue_cert("db.example").private_key_and_cert_chain_pem
        pem.write_to_path(folder / "tls.pem")
        (folder / "tls.pem").chmod(0o600)
        self._user = {}
        if os.geteuid() == 0:
            # PostgreSQL refuses to run as root.
            self._user = {"user": _NOBODY, "group": _NOBODY, "extra_groups": []}
            for path in (folder, *folder.iterdir()):
                shutil.chown(path, _NOBODY, _NOBODY)
        flags = "-N", "-A", "scram-sha-256", "-U", "owner", "--pwfile=password", "-E", "UTF8"
        made = self._run("initdb", "data", "--locale=C", *flags)
        assert made.wait() == 0, self._log()
        self.start()
        self.callback(self.stop)

    def _run(self, program, *arguments):
        with (self._folder / "log").open("a") as log:
            return subprocess.Popen(
                [self._programs / program, *arguments],
                cwd=self._folder,
                stdout=log,
                stderr=log,
                **self._user,
            )

    def _log(self):
        return (self._folder / "log").read_text()

    def start(self):
        tls = "ssl=on", "ssl_cert_file=../tls.pem", "ssl_key_file=../tls.pem"
        where = f"port={self.port}", "listen_addresses=127.0.0.1", "unix_socket_directories="
        options = (f"--{each}" for each in (*where, *tls, *_QUICK))
        self._server = self._run("postgres", "-D", "data", *options)

        def answers():
            assert self._server.poll() is None, self._log()
            with suppress(psycopg.OperationalError):
                return ask(self.url, "SELECT 1")

        eventually(answers)

    def stop(self):
        """At once, as in a crash."""
        self._server.send_signal(signal.SIGQUIT)
        self._server.wait()


def ask(url, statement, *values):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement, values or None)
        return cursor.fetchall() if cursor.description else cursor.rowcount
