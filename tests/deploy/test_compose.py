"""The Compose files and the image's settings, run against the real programs."""

import json
from pathlib import Path

import pytest
import yaml

from tests.deploy import grafana
from tests.deploy.rendering import DEPLOY, compose_config, image, stage
from tests.rig.media import ROOT
from tests.rig.service import headcount
from tests.rig.waiting import eventually


def test_the_stack_counts_its_demo_camera_and_fills_every_panel(compose, compose_up, secrets):
    ports = {
        name: service["ports"][0]["target"]
        for name, service in compose["services"].items()
        if "ports" in service
    }
    compose_up("redis").wait_for_port(6379)
    compose_up("demo-camera").wait_for_port(8554)
    video, service, prometheus = map(compose_up, ("demo-video", "headcount", "prometheus"))
    http = service.http(ports["headcount"], secrets["HEADCOUNT_TOKEN"])
    eventually(lambda: http.get("/v1/cameras/demo/heads").json().get("count"), 60)
    healthcheck = image("cpu")["healthcheck"]
    assert service.succeeds(healthcheck)
    assert all(json.loads(line) for line in service.log().splitlines())

    sources = (DEPLOY / "grafana/provisioning/datasources/prometheus.yml").read_text()
    (source,) = yaml.safe_load(sources)["datasources"]
    assert source["url"] == f"http://prometheus:{ports['prometheus']}"
    prometheus = prometheus.http(ports["prometheus"])
    eventually(lambda: prometheus.get("/-/ready").is_success)
    grafana.expect_every_panel_filled(prometheus)
    assert grafana.shown(prometheus, "Redis reached", "{{instance}}")[-1] == 1
    (group,) = prometheus.get("/api/v1/rules").json()["data"]["groups"]
    assert {rule["health"] for rule in group["rules"]} == {"ok"}
    assert video.process.poll() is None, video.log()

    service.kill()
    assert not service.succeeds(healthcheck)


def test_compose_refuses_to_start_without_each_secret(secrets):
    # Only a fleet has cameras in Redis to encrypt.
    for name in secrets.keys() - {"HEADCOUNT_SECRET_KEY"}:
        assert f"{name} is missing a value" in compose_config(secrets | {name: ""}).stderr


def test_the_gpu_override_asks_for_tensorrt_and_does_not_fall_back(secrets, tmp_path):
    run = compose_config(secrets, "compose.gpu.yaml")
    assert (run.returncode, run.stderr) == (0, "")
    service = json.loads(run.stdout)["services"]["headcount"]
    assert service["deploy"]["resources"]["reservations"]["devices"]
    env = image(service["build"]["target"])["env"] | service["environment"]
    flags = ("--host", "127.0.0.1", "--port", 0, "--data-dir", tmp_path)
    env |= {"XDG_CACHE_HOME": str(tmp_path), "HEADCOUNT_REDIS_URL": ""}
    run = headcount("serve", *flags, env=env)
    assert run.returncode
    assert "tensorrt" in run.stderr.lower()


def test_grafana_finds_the_dashboards_where_they_are_mounted(compose):
    service = compose["services"]["grafana"]
    mounts = {volume["target"]: Path(volume["source"]) for volume in service["volumes"]}
    (providers,) = mounts["/etc/grafana/provisioning"].glob("dashboards/*.yml")
    (provider,) = yaml.safe_load(providers.read_text())["providers"]
    assert mounts[provider["options"]["path"]] == DEPLOY / "grafana/dashboards"
    home = Path(service["environment"]["GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"])
    assert (mounts[str(home.parent)] / home.name).is_file()


def test_the_build_context_is_what_the_dockerfile_copies():
    copied = {
        source
        for word, rest in (*stage("cpu-install"), *stage("tensorrt-install"), *stage("runtime"))
        if word == "COPY" and not rest.startswith("--from")
        for source in rest.split()[:-1]
    }
    lines = (ROOT / ".dockerignore").read_text().splitlines()
    assert copied == {line[1:] for line in lines if line.startswith("!")}
    assert all((ROOT / source).exists() for source in copied)


@pytest.mark.filterwarnings("ignore:Prefer using dashboardv2")
def test_the_generated_files_are_current():
    from scripts.monitoring import generated

    for path, text in generated().items():
        assert path.read_text() == text, "run `python -m scripts.monitoring`"
