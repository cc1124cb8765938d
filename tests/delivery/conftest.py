from contextlib import closing, contextmanager

import pytest

from headcount.delivery.delivery import Delivery
from headcount.runtime.monitor import Monitor
from tests.rig.mail import MailServer


@pytest.fixture(scope="module")
def _mail_server(tmp_path_factory):
    with MailServer(tmp_path_factory.mktemp("mail")) as server:
        yield server


@pytest.fixture
def smtp(_mail_server, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(_mail_server.authority))
    _mail_server.mails, _mail_server.is_busy = [], False
    return _mail_server


@pytest.fixture
def delivering():
    """Gives a stage whose `run` lets time pass, and then takes a step of each outbox."""

    @contextmanager
    def staged(site, /, clock=None, **own):
        steps = []
        with (
            site.staged(clock, **own) as stage,
            closing(
                Delivery(stage.registry, own.get("site"), lambda *task: steps.append(task[2]))
            ) as stage.delivery,
        ):

            def run(seconds=300, times=1):
                for _ in range(times):
                    stage.after(seconds)
                    for step in steps:
                        step()

            stage.monitor, stage.run = Monitor(stage.registry, [stage.delivery]), run
            run(0)
            yield stage

    return staged
