"""The service within the test's own process, on either store, so that a test can reach inside."""

import uuid
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime

from fastapi.testclient import TestClient

from headcount import app
from headcount.api.app import create_app
from headcount.runtime.clock import Clock
from headcount.runtime.monitor import Monitor
from headcount.runtime.registry import Registry
from headcount.runtime.supervisor import Supervisor
from headcount.settings.server import ServerSettings
from headcount.status import CameraState
from headcount.store.redis.store import RedisStore
from headcount.store.sqlite.store import SqliteStore
from tests.rig.service import Client

SECRET = "the site's secret"


class Site:
    """With a `redis_url` it is a fleet of one worker and one API process."""

    def __init__(self, folder, redis_url=None):
        self.is_fleet, self.given = bool(redis_url), {"data_dir": folder / "data"}
        if redis_url:
            prefix = uuid.uuid4().hex
            self.given |= {"redis_url": redis_url, "redis_prefix": prefix, "secret_key": SECRET}

    def settings(self, **own):
        return ServerSettings(**self.given | own)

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
                http = TestClient(create_app(process, settings), "http://localhost")
                return Started(process, stack.enter_context(http))

            front = start("api", None) if self.is_fleet else start("all", model)
            front.worker = start("worker", model) if self.is_fleet else front
            yield front


class Started(Client):
    """One process. Its `worker` is the one that runs the cameras, which may be itself."""

    def __init__(self, process, http):
        self.process, self.http = process, http

    def running(self, camera):
        return self.worker.process.analyser.cameras.get(camera)


class SetClock(Clock):
    """Both of its clocks stand still until a test moves them."""

    def __init__(self, moment="2026-01-05T12:00Z"):
        self.now_s, self.run_s = datetime.fromisoformat(moment).timestamp(), 0.0
        super().__init__(lambda: self.now_s, lambda: self.run_s)

    def wait(self, seconds):
        self.now_s += seconds
        self.run_s += seconds


class Stage:
    """A registry and a monitor on a real store. No camera runs: a test sets how each is doing."""

    def __init__(self, store, settings, clock):
        self.store, self.clock, self.doing = store, clock, {}
        self.registry = Registry(store, self, settings, clock)
        self.areas, self.monitor = self.registry.areas, Monitor(self.registry, [])

    def states(self, cameras):
        return [self.doing.get(name, CameraState()) for name in cameras]

    def follow(self):
        pass

    def after(self, seconds):
        self.clock.wait(seconds)
        self.monitor.check()

    def count(self, camera, came, went, since="monday"):
        """Set the totals of a camera's line `door`, and let the monitor see them."""
        ledger = self.store.ledger(camera)
        ledger.save({"line:door": {"in": came, "out": went, "since": since}})
        self.store.flush()
        self.after(0)
