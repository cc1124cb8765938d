"""Runs the real `headcount` command."""

import os
import re
import subprocess
import sys
from pathlib import Path
from tempfile import NamedTemporaryFile

import httpx
from prometheus_client.parser import text_string_to_metric_families

from tests.rig.forking import Forked
from tests.rig.waiting import eventually

COMMAND = (sys.executable, "-m", "headcount")


def _environment(extra):
    inherited = {
        key: value for key, value in os.environ.items() if not key.startswith("HEADCOUNT_")
    }
    # Only the tests that ask for a GPU or for the teacher get one.
    return inherited | {"CUDA_VISIBLE_DEVICES": "", "HEADCOUNT_TEACHER_MODEL": "none"} | dict(extra)


def _start(arguments, *, env, **options):
    """Only a new interpreter heeds Python's own variables. Benchmarks always get one."""
    ours = tuple(arguments[: len(COMMAND)]) == COMMAND and not any("PYTHON" in name for name in env)
    if ours and "PYTEST_VERSION" in os.environ:
        return Forked(arguments[len(COMMAND) :], env=_environment(env), **options)
    return subprocess.Popen(arguments, env=_environment(env), **options)


def headcount(*arguments, env=(), command=COMMAND, cwd=None):
    words = [*command, *map(str, arguments)]
    with NamedTemporaryFile("w+") as out, NamedTemporaryFile("w+") as err:
        process = _start(words, stdout=out, stderr=err, env=dict(env), cwd=cwd)
        try:
            status = process.wait(400)
        finally:
            process.kill()
        return subprocess.CompletedProcess(
            words, status, *(Path(f.name).read_text() for f in (out, err))
        )


class Client:
    """What tests ask of a service, through its `http`."""

    def add(self, camera, url, **settings):
        reply = self.http.post("/v1/cameras", json={"id": camera, "url": url, **settings})
        assert reply.status_code == 201, reply.text
        return reply.json()

    def camera(self, camera):
        return self.http.get(f"/v1/cameras/{camera}").json()

    def wait_for(self, camera, status, timeout_s=30):
        seen = {}

        def reached():
            seen.update(self.camera(camera))
            return seen["status"] == status

        try:
            eventually(reached, timeout_s)
        except AssertionError:
            raise AssertionError(f"not {status}: {seen}") from None
        return seen

    def frames(self, camera, count=1):
        """Give the next `count` results."""
        route = f"/v1/cameras/{camera}/frames"
        after = self.http.get(route).json()["next"]
        self.wait_for(camera, "online")

        def enough():
            items = self.http.get(route, params={"after": after}).json()["items"]
            return items[:count] if len(items) >= count else None

        return eventually(enough, 60)

    def history(self, camera, **query):
        """Give the periods in which any frame was due."""
        reply = self.http.get(f"/v1/cameras/{camera}/history", params=query)
        return [period for period in reply.json()["items"] if period["coverage"] is not None]

    def metric(self, name, /, **labels):
        """Give a sample's value, or None if it is absent."""
        for family in text_string_to_metric_families(self.http.get("/metrics").text):
            for sample in family.samples:
                if sample.name == name and labels.items() <= sample.labels.items():
                    return sample.value
        return None


class Service(Client):
    """`headcount serve` on a free port, with its data and log in `folder`."""

    def __init__(self, folder, *flags, env=(), token=None, command=(*COMMAND, "serve"), start_s=60):
        self._log, self._start_s = folder / "service.log", start_s
        env = dict(env) | ({"HEADCOUNT_TOKEN": token} if token else {})
        arguments = [*command, "--port", "0", "--data-dir", folder / "data", *flags]
        with self._log.open("w") as log:
            self.process = _start(arguments, stdout=log, stderr=log, env=env, cwd=folder)
        self._headers = {"Authorization": f"Bearer {token}".encode()} if token else {}

    def __enter__(self):
        def address():
            assert self.process.poll() is None, self.log()
            return re.search(r"https?://(127\.0\.0\.1:\d+)", self.log())

        try:
            self.address = eventually(address, self._start_s)[1]
        except AssertionError:
            self.process.kill()
            raise
        self.url = f"http://{self.address}"
        self.http = httpx.Client(
            base_url=self.url,
            headers=self._headers,
            timeout=60,
            trust_env=False,
            # The server closes an idle connection after 5 s, which must not meet a request.
            limits=httpx.Limits(keepalive_expiry=2),
        )
        return self

    def __exit__(self, *_):
        self.http.close()
        self.process.terminate()
        try:
            self.process.wait(20)
        finally:
            self.process.kill()

    def log(self):
        return self._log.read_text()

    def wait_for_log(self, text):
        try:
            eventually(lambda: text in self.log())
        except AssertionError:
            status = self.process.poll()
            raise AssertionError(f"no {text!r} (exit status {status}) in:\n{self.log()}") from None
