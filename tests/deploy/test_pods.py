"""The manifests' pods as processes, scraped by Prometheus through a handover."""

import json
from functools import partial

import redis
import yaml

from tests.deploy import grafana
from tests.deploy.containers import passes_probes, run_pod
from tests.deploy.rendering import DEPLOY, manifests
from tests.rig.media import ROOT
from tests.rig.waiting import eventually

APIS, WORKERS = ("api-1", "api-2"), ("worker-1", "worker-2")


def start_prometheus(network, objects, secrets):
    """Scrape as the ServiceMonitor says, but every second, and load the PrometheusRule."""
    (endpoint,) = objects["ServiceMonitor", "headcount"]["spec"]["endpoints"]
    targets = [f"{network.address(name)}:8080" for name in (*APIS, *WORKERS)]
    job = {
        "job_name": "pods",
        "metrics_path": endpoint["path"],
        "authorization": {"credentials": secrets[endpoint["authorization"]["credentials"]["key"]]},
        "static_configs": [{"targets": targets, "labels": {"namespace": "headcount"}}],
    }
    config = {
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": ["rules.yml"],
        "scrape_configs": [job],
    }
    files = {
        "/prometheus.yml": yaml.safe_dump(config),
        "/rules.yml": yaml.safe_dump(objects["PrometheusRule", "headcount"]["spec"]),
    }
    client = network.run("prometheus", ["prometheus"], files=files, ports=[9090]).http(9090)
    eventually(lambda: client.get("/-/ready").is_success)
    return client


def demand(prometheus, objects):
    """Give what prometheus-adapter would tell the autoscaler."""
    (metric,) = objects["HorizontalPodAutoscaler", "worker"]["spec"]["metrics"]
    values = yaml.safe_load((ROOT / "k8s/prometheus-adapter.yaml").read_text())
    (rule,) = values["rules"]["external"]
    assert rule["name"]["as"] == metric["external"]["metric"]["name"]
    expression = rule["metricsQuery"].replace("<<.LabelMatchers>>", 'namespace="headcount"')
    return [values[0] for _, values in grafana.query(prometheus, expression)]


def register_the_demo(api, network):
    """Its line lies where no head comes. Give the real one, to be set later."""
    config = yaml.safe_load((DEPLOY / "headcount.yaml").read_text())
    (camera,), (area,) = config["cameras"], config["areas"]
    camera["url"] = camera["url"].replace("demo-camera", network.address("demo-camera"))
    # A slow machine may see few people at once.
    camera["alerts"][0] |= {"above": 1, "for_s": 0}
    aside = {"lines": [{"id": "middle", "points": [[0, 0], [0.01, 0]]}]}
    for route, body in (("/v1/cameras", camera | aside), ("/v1/areas", area)):
        reply = api.post(route, json=body)
        assert reply.status_code == 201, reply.text
    return {"lines": camera["lines"]}


def test_the_pods_make_a_fleet_whose_handover_doubles_no_count(network, compose_up, secrets):
    objects = manifests("cpu")

    def start(component, name):
        """Give a function that waits until the pod is ready, and then gives it."""
        workload = objects.get(("Deployment", component)) or objects["StatefulSet", component]
        pod = run_pod(network, name, workload, objects, secrets)

        def ready():
            pod.wait_for_port(objects["Service", component]["spec"]["ports"][0]["port"])
            eventually(lambda: passes_probes(pod, workload))
            return pod

        return ready

    def alerted(name):
        alerts = f'max_over_time(ALERTS{{alertname="Headcount{name}"}}[10m])'
        return grafana.query(prometheus, alerts)

    def results():
        entries = store.xrange("headcount:camera:demo:frames")
        return [json.loads(fields[b"data"]) for _, fields in entries]

    def crossed():
        totals = [result["lines"]["middle"] for result in results()]
        return totals[-1]["in"] + totals[-1]["out"] if totals else 0

    store = redis.Redis(start("redis", "redis")().address, password=secrets["REDIS_PASSWORD"])
    assert store.config_get("appendonly") == {"appendonly": "yes"}
    old_api = start("api", "api-1")
    compose_up("demo-camera").wait_for_port(8554)
    video = compose_up("demo-video")
    api = old_api().http(8080, secrets["HEADCOUNT_TOKEN"])
    lines = register_the_demo(api, network)
    # Started now, it has never seen the camera with a worker, so that counts twice at once.
    prometheus = start_prometheus(network, objects, secrets)
    shown = partial(grafana.shown, prometheus)
    eventually(lambda: demand(prometheus, objects) == [2])
    eventually(lambda: alerted("UnassignedCameras") and alerted("CameraDown"))

    old_worker = start("worker", "worker-1")()
    new_api, new_worker = start("api", "api-2"), start("worker", "worker-2")
    # Crossings begin once Prometheus has seen the totals at 0 for a step of the graph.
    eventually(lambda: grafana.panel(prometheus, "In and out over time", "in"), 60)
    eventually(lambda: grafana.panel(prometheus, "Footfall over time", "{{name}} in"), 60)
    assert api.patch("/v1/cameras/demo", json=lines).is_success
    eventually(crossed, 120)
    api = new_api().http(8080, secrets["HEADCOUNT_TOKEN"])
    eventually(lambda: api.get("/v1/cameras/demo/snapshot.jpg").is_success)
    new_worker()
    holder = api.get("/v1/cameras/demo").json()["worker"]
    old_api().process.terminate()
    old_worker.process.terminate()
    assert old_worker.process.wait(30) == 0
    before = crossed()
    eventually(lambda: crossed() > before, 120)
    assert api.get("/v1/cameras/demo").json()["worker"] != holder
    grafana.expect_every_panel_filled(prometheus)
    eventually(lambda: alerted("Overcrowding"))
    video.kill()
    eventually(lambda: api.get("/v1/cameras/demo").json()["status"] == "offline")

    totals = results()[-1]["lines"]["middle"]
    for way in ("in", "out"):
        eventually(lambda way=way: shown(way.title()) == [totals[way]])
        eventually(lambda way=way: sum(shown("In and out over time", way)) == totals[way])
        footfall = partial(shown, legend=f"{{{{name}}}} {way}")
        # An area's totals come from the API process, which is scraped at another moment.
        eventually(lambda way=way, of=footfall: of("Footfall by area") == [totals[way]])
        eventually(lambda way=way, of=footfall: sum(of("Footfall over time")) == totals[way])
    peak = max(result["count"] for result in results())
    assert 0 < max(shown("People over time", "people")) <= peak
    assert 0 < shown("Peak")[0] <= peak
    assert 0 < shown("Peak by camera", "{{name}}")[0] <= peak
    assert max(shown("Up", "{{name}}")) == max(shown("Cameras and capacity", "cameras")) == 1
    ((_, plain_sum),) = grafana.query(prometheus, "sum(headcount_people)", instant=False)
    assert max(plain_sum) > peak
