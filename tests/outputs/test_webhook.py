from contextlib import closing

import pytest

from headcount.outputs.webhook import Webhook
from tests.rig.receiver import receiver
from tests.rig.servers import free_port
from tests.rig.waiting import eventually

NO_WAITS = (0, 0, 0)


@pytest.mark.parametrize(
    ("statuses", "tries", "failed"),
    [((), 1, 0), ((503, 429), 3, 0), ((500, 500, 500), 3, 1), ((404,), 1, 1), ((302,), 1, 1)],
)
def test_tries_are_bounded_and_events_keep_their_order(statuses, tries, failed):
    with receiver(*statuses) as (url, posts), closing(Webhook(url, NO_WAITS)) as webhook:
        webhook.send('"café"')
        webhook.send('"last"')
        eventually(lambda: posts and posts[-1][1] == "last")
    assert ([body for _, body in posts], webhook.failed) == (["café"] * tries + ["last"], failed)


def test_a_silent_receiver_costs_a_bounded_queue():
    with receiver(None) as (url, posts), closing(Webhook(url, (0,))) as webhook:
        webhook.send("0")
        eventually(lambda: posts)
        for _ in range(1500):
            webhook.send("1")
        assert webhook.failed == 500


def test_a_login_is_sent_and_the_url_is_never_logged(caplog):
    caplog.set_level("DEBUG")
    with receiver() as (url, posts), closing(Webhook(url.replace("//", "//me:p%40ss@"))) as webhook:
        webhook.send("0")
        assert eventually(lambda: posts)[0][0]["Authorization"] == "Basic bWU6cEBzcw=="
    with closing(Webhook(f"http://127.0.0.1:{free_port()}/hook", NO_WAITS)) as webhook:
        webhook.send("0")
        eventually(lambda: "did not take" in caplog.text)
    assert "/hook" not in caplog.text
