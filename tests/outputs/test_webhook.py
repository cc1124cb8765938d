"""What a real receiver gets from the stored events, on both stores."""

from contextlib import closing, contextmanager

import pytest

from headcount.events import new_event
from headcount.fleet.lease import Lease
from headcount.outputs.webhook import MAX_SERVER_ERRORS, Webhook
from headcount.runtime.monitor import Monitor
from headcount.settings.camera import CameraSettings
from headcount.status import CameraState
from headcount.store.protocols import KEPT_EVENTS
from tests.rig.receiver import receiver
from tests.rig.servers import free_port
from tests.rig.site import Site, Stage


class Posting:
    """A webhook that hears the stage's monitor. It has no thread: `run` takes its steps."""

    def __init__(self, stage, url):
        self.stage, steps = stage, []
        self.hook = Webhook(url, lambda *task: steps.append(task[2]), stage.clock.steady_s)
        stage.monitor, (self.step,) = Monitor(stage.registry, [self.hook]), steps
        stage.after(0)

    def run(self, steps=1):
        for _ in range(steps):
            self.stage.after(15)
            self.step()

    def metric(self, name):
        return next(m.samples[0].value for m in self.hook.metrics() if m.name.endswith(name))

    def close(self):
        self.hook.close()


@contextmanager
def posting(site, url):
    with site.staged() as stage, closing(Posting(stage, url)) as webhook:
        yield webhook


def store(stage, *texts, kind="alert"):
    log = stage.store.events
    events = [new_event(n, kind, 0, text=text) for n, text in enumerate(texts, log.next_id())]
    log.append(events, {}, {})


def texts(posts):
    return [body["text"] for _, body in posts]


def nobody():
    return f"http://127.0.0.1:{free_port()}/hook"


@pytest.mark.parametrize(
    ("statuses", "tries", "failed"),
    [
        ((), 1, 0),
        ((503, 429), 3, 0),
        ((503,) * 70, 71, 0),
        ((500,) * MAX_SERVER_ERRORS, MAX_SERVER_ERRORS, 1),
        ((404,), 1, 1),
        ((302,), 1, 1),
    ],
)
def test_only_an_alert_that_is_refused_is_given_up_and_the_order_is_kept(
    tmp_path, statuses, tries, failed
):
    with receiver(*statuses) as (url, posts), posting(Site(tmp_path), url) as webhook:
        store(webhook.stage, "café")
        store(webhook.stage, "is no alert", kind="status")
        store(webhook.stage, "last")
        webhook.run(tries + 1)
    assert (texts(posts), webhook.metric("failures")) == (["café"] * tries + ["last"], failed)


def test_the_waits_between_tries_grow_to_fifteen_seconds(tmp_path):
    with receiver(*[503] * 9) as (url, posts), posting(Site(tmp_path), url) as webhook:
        store(webhook.stage, "0")
        tried_s = []
        for second in range(50):
            webhook.step()
            tried_s += [second] * (len(posts) - len(tried_s))
            webhook.stage.after(1)
    assert tried_s == [0, 1, 3, 7, 15, 30, 45]


def test_a_restart_while_the_receiver_is_down_loses_and_repeats_nothing(site):
    with site.staged() as stage:
        store(stage, "from before there was a webhook")
    with receiver() as (url, posts):
        for text, address in (("a", nobody()), ("b", url), ("c", nobody()), ("d", nobody())):
            with posting(site, address) as webhook:
                store(webhook.stage, text)
                webhook.run(8)
        assert (texts(posts), webhook.metric("waiting")) == (["a", "b"], 2)
        for _ in range(2):
            with posting(site, url) as webhook:
                webhook.run()
            assert (texts(posts), webhook.metric("waiting")) == (["a", "b", "c", "d"], 0)


def test_an_alert_of_the_very_first_check_is_posted(site):
    rule = {"id": "full", "above": 1, "for_s": 0}
    gate = CameraSettings(id="gate", url="rtsp://127.0.0.1:1/", alerts=[rule])
    with receiver() as (url, posts), site.staged(cameras=[gate]) as stage:
        stage.doing["gate"] = CameraState("online", result={"count": 2, "zones": {}, "lines": {}})
        with closing(Posting(stage, url)) as webhook:
            assert stage.store.events.recent()[-1]["type"] == "alert"
            webhook.step()
    assert [body["alert"] for _, body in posts] == ["full"]


def test_a_leader_that_lost_its_lease_leaves_the_alerts_to_the_next(tmp_path, redis_url):
    site = Site(tmp_path, redis_url)
    with receiver(503) as (url, posts), site.staged() as stage:

        def lead():
            stage.store.client.call("DEL", stage.store.client.key("lease", "watch"))
            lease = Lease(stage.store.client, "watch")
            assert lease.take()
            return Posting(Stage(stage.store.behind(lease.held), site.settings(), stage.clock), url)

        with closing(lead()) as old:
            store(stage, "a", "b")
            old.run()
            with closing(lead()) as new:
                old.run()
                assert (texts(posts), old.metric("waiting")) == (["a"], 0)
                new.run()
                old.run()
    assert texts(posts) == ["a", "a", "b"]


def test_a_receiver_that_is_down_costs_a_bounded_queue(tmp_path):
    with posting(Site(tmp_path), nobody()) as webhook:
        for number in (KEPT_EVENTS, 500):
            store(webhook.stage, *["1"] * number)
            webhook.run()
        assert (webhook.metric("waiting"), webhook.metric("failures")) == (KEPT_EVENTS, 500)


def test_a_silent_receiver_is_tried_again(tmp_path, monkeypatch):
    monkeypatch.setattr("headcount.outputs.webhook._TIMEOUT_S", 0.2)
    with receiver(None) as (url, posts), posting(Site(tmp_path), url) as webhook:
        store(webhook.stage, "0")
        webhook.run(2)
        assert (set(texts(posts)), len(posts) > 1, webhook.metric("failures")) == ({"0"}, True, 0)


def test_a_login_is_sent_and_the_url_is_never_logged(tmp_path, caplog):
    caplog.set_level("DEBUG")
    with receiver() as (url, posts):
        for address in (url.replace("//", "//me:p%40ss@"), nobody()):
            with posting(Site(tmp_path), address) as webhook:
                store(webhook.stage, "0")
                webhook.run()
    assert posts[0][0]["Authorization"] == "Basic bWU6cEBzcw=="
    assert "did not take" in caplog.text
    assert "/hook" not in caplog.text
