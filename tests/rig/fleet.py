"""Runs API processes and workers on one Redis."""

import itertools
import json
import signal
from contextlib import ExitStack

import redis

from tests.rig.servers import free_port, redis_server
from tests.rig.service import Service
from tests.rig.waiting import eventually

TOKEN, SECRET = "admin-token", "the fleet's secret"


class Fleet(ExitStack):
    """Without a `redis_url` it runs a Redis of its own, which keeps its data when killed."""

    def __init__(self, folder, redis_url=None, flags=(), env=()):
        super().__init__()
        self.folder, self._numbers, self._flags = folder, itertools.count(), flags
        self.apis, self.workers = [], []
        self._port, self._redis = free_port(), self.enter_context(ExitStack())
        self.redis_url = redis_url or self.start_redis()
        self.env = {"HEADCOUNT_SECRET_KEY": SECRET, "HEADCOUNT_REDIS_URL": self.redis_url}
        self.env |= dict(env)

    @property
    def api(self):
        return self.apis[0]

    def start_redis(self):
        server = redis_server(self.folder, self._port, "--appendonly", "yes")
        return self._redis.enter_context(server)

    def kill_redis(self):
        self._redis.close()

    def start(self, apis=0, workers=0, flags=()):
        """They start side by side. Give the last."""
        started = []
        for role, services in [("api", self.apis)] * apis + [("worker", self.workers)] * workers:
            (folder := self.folder / f"{role}-{next(self._numbers)}").mkdir()
            given = "--role", role, *self._flags, *flags
            services.append(service := Service(folder, *given, env=self.env, token=TOKEN))
            self.callback(service.process.kill)
            started.append(service)
        for service in started:
            self.enter_context(service)
            self.callback(service.process.send_signal, signal.SIGCONT)
        return started[-1]

    def holder(self, camera):
        name = eventually(lambda: self.api.camera(camera)["worker"])
        return next(each for each in self.workers if f"worker {name} " in each.log())

    def held(self):
        """Give the numbers of cameras of the workers that have any, from the fewest."""
        names = [each["worker"] for each in self.api.http.get("/v1/cameras").json()["items"]]
        return sorted(names.count(name) for name in {*names} - {None})

    def published(self, camera):
        """Give the results in Redis, each with when it was written."""
        with redis.Redis.from_url(self.redis_url) as client:
            records = client.xrange(f"headcount:camera:{camera}:frames")
        return [
            json.loads(fields[b"data"]) | {"written_s": int(key.split(b"-")[0]) / 1000}
            for key, fields in records
        ]

    def logs(self):
        return "".join(service.log() for service in (*self.apis, *self.workers))
