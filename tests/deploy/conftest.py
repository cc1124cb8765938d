import json

import pytest

from tests.deploy.containers import Network, run_service
from tests.deploy.rendering import compose_config, new_secrets


@pytest.fixture
def network(tmp_path):
    with Network(tmp_path) as network:
        yield network


@pytest.fixture
def secrets():
    return new_secrets()


@pytest.fixture
def compose(secrets):
    run = compose_config(secrets)
    assert (run.returncode, run.stderr) == (0, "")
    return json.loads(run.stdout)


@pytest.fixture
def compose_up(network, compose, secrets):
    """Starts one service of the Compose file, by its name."""
    texts = {name: secrets[source["environment"]] for name, source in compose["secrets"].items()}
    return lambda name: run_service(network, name, compose["services"][name], texts)
