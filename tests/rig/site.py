"""The service within the test's own process, on either store, so that a test can reach inside."""

import time
import uuid
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime

import av
import numpy as np
from fastapi.testclient import TestClient

from headcount import app
from headcount.api.app import create_app
from headcount.history.retention import Limit, Retention
from headcount.ingest.frames import Decoded, Display
from headcount.results import ShapeKey
from headcount.runtime.clock import Clock
from headcount.runtime.monitor import Monitor
from headcount.runtime.process import Process
from headcount.runtime.registry import Registry
from headcount.runtime.supervisor import Supervisor
from headcount.settings.server import ServerSettings
from headcount.status import CameraState
from headcount.store.redis.store import RedisStore
from headcount.store.sqlite.store import SqliteStore
from tests.rig.service import Client
from tests.rig.waiting import eventually

SECRET = "the site's secret"


class Site:
    """With a `redis_url` it is a fleet of one worker and one API process."""

    def __init__(self, folder, redis_url=None):
        self.is_fleet, self.given = bool(redis_url), {"data_dir": folder / "data"}
        if redis_url:
            prefix = uuid.uuid4().hex
            self.given |= {"redis_url": redis_url, "redis_prefix": prefix, "secret_key": SECRET}

    def settings(self, **own):
        return ServerSettings(**{"teacher_model": "none"} | self.given | own)

    @property
    def flags(self):
        """Those that name its store to a command."""
        names = ("redis_url", "redis_prefix") if self.is_fleet else ("data_dir",)
        return [
            word for name in names for word in (f"--{name.replace('_', '-')}", self.given[name])
        ]

    @contextmanager
    def store(self, **own):
        """Open its store, as a process that starts does. All is written when it closes."""
        settings = self.settings(**own)
        if not self.is_fleet:
            with closing(SqliteStore(settings.data_dir, settings.cameras, settings.areas)) as store:
                yield store
            return
        with (
            closing(RedisStore(settings, configures=True)) as store,
            closing(Supervisor()) as tasks,
        ):
            store.publisher.start(tasks.repeat)
            yield store
            store.flush()
            store.publisher.drain()

    @contextmanager
    def staged(self, clock=None, **own):
        with self.store(**own) as store:
            yield Stage(store, self.settings(**own), clock or SetClock())

    @contextmanager
    def running(self, model, clock=None, **own):
        """Run all of it, with its threads."""
        with ExitStack() as stack:

            def start(role, model):
                settings = self.settings(role=role, **own)
                process = stack.enter_context(app.build(settings, model, clock=clock))
                login = {"Authorization": f"Bearer {settings.token}"} if settings.token else {}
                http = TestClient(create_app(process, settings), "http://localhost", headers=login)
                return Started(process, stack.enter_context(http))

            front = start("api", None) if self.is_fleet else start("all", model)
            front.worker = start("worker", model) if self.is_fleet else front
            yield front


class Started(Client):
    """One process. Its `worker` is the one that runs the cameras, which may be itself."""

    def __init__(self, process, http):
        self.process, self.http = process, http

    def running(self, camera):
        return eventually(lambda: self.worker.process.analyser.cameras.get(camera))

    def show(self, camera, picture, *times_s, age_s=0):
        """Hand a camera a picture at each of the times, and wait until it is done with them."""
        connection, scheduler = (
            (running := self.running(camera))._connection,
            running._shared.scheduler,
        )
        stored = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
        for pts_s in times_s:
            connection.on_video()
            display, arrival_s = Display(stored.width, stored.height), time.time() - age_s
            connection.on_frame(Decoded(stored, display, pts_s, arrival_s=arrival_s))
            eventually(lambda: not (scheduler._waiting or scheduler._busy))

    def results(self, camera):
        """Give all that are held, once the newest has reached the store."""
        newest = self.running(camera)._ledger.frames.upcoming - 1
        route = f"/v1/cameras/{camera}/frames"
        return eventually(lambda: (page := self.http.get(route).json())["next"] == newest and page)[
            "items"
        ]


class SetClock(Clock):
    """Both of its clocks stand still until a test moves them."""

    def __init__(self, moment=None):
        self.now_s = datetime.fromisoformat(moment).timestamp() if moment else time.time()
        self.run_s = 0.0
        super().__init__(lambda: self.now_s, lambda: self.run_s)

    def wait(self, seconds):
        self.now_s += seconds
        self.run_s += seconds


def expire(store, history_days, detail_days, now_s):
    retention = Retention(Limit(history_days), Limit(detail_days), Limit(1))
    list(store.history.rows.delete(retention.deletions(now_s)))


class Stage:
    """A registry and a monitor on a real store. No camera runs: a test sets how each is doing."""

    def __init__(self, store, settings, clock):
        self.store, self.clock, self.doing = store, clock, {}
        self._settings, self.registry = settings, Registry(store, self, settings, clock)
        self.areas, self.monitor = self.registry.areas, Monitor(self.registry, [])

    def process(self):
        """Give a process that answers from this registry, and has no threads."""
        parts = app.access_parts(self.store, self._settings, self.clock)
        return Process(Supervisor(), registry=self.registry, parts=parts)

    def states(self, cameras):
        return [self.doing.get(name, CameraState()) for name in cameras]

    def loads(self):
        return []

    def follow(self):
        pass

    def after(self, seconds):
        self.clock.wait(seconds)
        self.monitor.check()

    def count(self, camera, came, went, since="monday"):
        """Set the totals of a camera's line `door`, and let the monitor see them."""
        ledger = self.store.ledger(camera)
        ledger.save({ShapeKey("line", "door"): {"in": came, "out": went, "since": since}})
        self.store.flush()
        self.after(0)
