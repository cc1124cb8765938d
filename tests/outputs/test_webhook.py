from contextlib import ExitStack, closing, contextmanager

import pytest

from headcount.outputs.webhook import Webhook
from headcount.runtime.supervisor import Supervisor
from tests.rig.receiver import receiver
from tests.rig.servers import free_port
from tests.rig.waiting import eventually

NO_WAITS = (0, 0, 0)


@contextmanager
def posting(url, *waits_s):
    with closing(Supervisor()) as threads, closing(Webhook(url, threads.repeat, *waits_s)) as hook:
        yield hook


def send(webhook, text):
    webhook.on_event({"type": "alert", "text": text})


def failures(webhook):
    return next(iter(webhook.metrics())).samples[0].value


@pytest.mark.parametrize(
    ("statuses", "tries", "failed"),
    [((), 1, 0), ((503, 429), 3, 0), ((500, 500, 500), 3, 1), ((404,), 1, 1), ((302,), 1, 1)],
)
def test_tries_are_bounded_and_events_keep_their_order(statuses, tries, failed):
    with receiver(*statuses) as (url, posts), posting(url, NO_WAITS) as webhook:
        send(webhook, "café")
        webhook.on_event({"type": "status", "text": "is no alert"})
        send(webhook, "last")
        eventually(lambda: posts and posts[-1][1]["text"] == "last")
    assert ([body["text"] for _, body in posts], failures(webhook)) == (
        ["café"] * tries + ["last"],
        failed,
    )


def test_a_silent_receiver_costs_a_bounded_queue():
    with ExitStack() as last, receiver(None) as (url, posts):
        webhook = last.enter_context(posting(url, (0,)))
        send(webhook, "0")
        eventually(lambda: posts)
        for _ in range(1500):
            send(webhook, "1")
        assert failures(webhook) == 500


def test_a_login_is_sent_and_the_url_is_never_logged(caplog):
    caplog.set_level("DEBUG")
    with receiver() as (url, posts), posting(url.replace("//", "//me:p%40ss@")) as webhook:
        send(webhook, "0")
        assert eventually(lambda: posts)[0][0]["Authorization"] == "Basic bWU6cEBzcw=="
    with posting(f"http://127.0.0.1:{free_port()}/hook", NO_WAITS) as webhook:
        send(webhook, "0")
        eventually(lambda: "did not take" in caplog.text)
    assert "/hook" not in caplog.text
