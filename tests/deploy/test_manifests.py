"""The rendered Kubernetes manifests, before a real API server."""

from urllib.parse import urlsplit

import pytest
import yaml

from tests.deploy.cluster import api_server, create, pod_of, stand_in_definition
from tests.deploy.rendering import manifests
from tests.rig.media import ROOT
from tests.rig.waiting import eventually

OVERLAYS = ("cpu", "gpu")


def pods(overlay):
    workloads = (each for each in manifests(overlay).values() if "template" in each.get("spec", ()))
    return {workload["metadata"]["name"]: pod_of(workload) for workload in workloads}


def test_a_restricted_namespace_accepts_every_object_and_pod(network):
    client = api_server(network)
    namespace = manifests("cpu")["Namespace", "headcount"]
    for each in (namespace, *map(stand_in_definition, ("ServiceMonitor", "PrometheusRule"))):
        assert create(client, each).status_code == 201
    eventually(lambda: client.get("/apis/networking.k8s.io/v1/servicecidrs").json()["items"])

    for overlay in OVERLAYS:
        assert manifests(overlay)["Namespace", "headcount"] == namespace
        assert pods(overlay).keys() == {"api", "worker", "redis"}
        for each in (*manifests(overlay).values(), *pods(overlay).values()):
            if each != namespace:
                reply = create(client, each, dry_run=True)
                assert reply.status_code == 201, reply.text
                assert "warning" not in reply.headers

    careless = pods("cpu")["worker"]
    careless["spec"]["securityContext"] = {}
    assert 'violates PodSecurity \\"restricted' in create(client, careless, dry_run=True).text


@pytest.mark.parametrize("overlay", OVERLAYS)
def test_selectors_and_ports_meet_their_pods(overlay):
    objects, made = manifests(overlay), pods(overlay)

    def chosen(labels, among=made):
        return {
            n for n, each in among.items() if labels.items() <= each["metadata"]["labels"].items()
        }

    for (kind, name), each in objects.items():
        if kind == "Service":
            assert chosen(each["spec"]["selector"]) == {name}
            ((port,), (container,)) = each["spec"]["ports"], made[name]["spec"]["containers"]
            assert container["ports"] == [
                {"name": port["targetPort"], "containerPort": port["port"]}
            ]
        elif kind == "PodDisruptionBudget":
            assert chosen(each["spec"]["selector"]["matchLabels"]) == {name}

    monitor = objects["ServiceMonitor", "headcount"]["spec"]
    scraped = {
        name: each
        for (kind, name), each in objects.items()
        if kind == "Service" and each["spec"]["ports"][0]["name"] == monitor["endpoints"][0]["port"]
    }
    assert chosen(monitor["selector"]["matchLabels"], scraped) == {"api", "worker"}

    def allowed(name, direction, peers):
        policy = objects["NetworkPolicy", name]["spec"]
        assert chosen(policy["podSelector"]["matchLabels"]) == {name}
        return {
            (other, port["port"])
            for rule in policy[direction]
            for peer in rule.get(peers, ())
            if "podSelector" in peer
            for other in chosen(peer["podSelector"]["matchLabels"])
            for port in rule["ports"]
        }

    for client, server in (("api", "redis"), ("api", "worker"), ("worker", "redis")):
        port = objects["Service", server]["spec"]["ports"][0]["port"]
        assert (server, port) in allowed(client, "egress", "to")
        assert (client, port) in allowed(server, "ingress", "from")


@pytest.mark.parametrize("overlay", OVERLAYS)
def test_the_autoscaler_leaves_room_on_each_worker(overlay):
    (metric,) = manifests(overlay)["HorizontalPodAutoscaler", "worker"]["spec"]["metrics"]
    (worker,) = pods(overlay)["worker"]["spec"]["containers"]
    (capacity,) = (each["value"] for each in worker["env"] if each["name"] == "HEADCOUNT_CAPACITY")
    assert int(metric["external"]["target"]["averageValue"]) < int(capacity)


def test_the_adapter_asks_the_prometheus_that_may_scrape_the_workers():
    values = yaml.safe_load((ROOT / "k8s/prometheus-adapter.yaml").read_text())
    _, namespace, _ = urlsplit(values["prometheus"]["url"]).hostname.split(".")
    rules = manifests("cpu")["NetworkPolicy", "worker"]["spec"]["ingress"]
    selector = {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}}}
    assert any(selector in rule["from"] for rule in rules)


def test_only_workers_get_a_gpu_and_time_to_compile():
    (api,), (worker,) = (pods("gpu")[name]["spec"]["containers"] for name in ("api", "worker"))
    assert "nvidia.com/gpu" in worker["resources"]["limits"].keys() - api["resources"]["limits"]
    assert worker["image"].startswith("headcount-tensorrt:")
    # A pod's variables are expanded in their order, which the overlay's patch must keep.
    names = [variable["name"] for variable in worker["env"]]
    assert names.index("REDIS_PASSWORD") < names.index("HEADCOUNT_REDIS_URL")
    assert names.index("POD_IP") < names.index("HEADCOUNT_ADVERTISE_URL")
    probe = worker["startupProbe"]
    deadline_s = manifests("gpu")["Deployment", "worker"]["spec"]["progressDeadlineSeconds"]
    assert 1800 <= probe["periodSeconds"] * probe["failureThreshold"] < deadline_s


@pytest.mark.parametrize("overlay", OVERLAYS)
@pytest.mark.parametrize("name", ["api", "worker"])
def test_a_rollout_replaces_all_pods_at_once_even_in_a_full_cluster(overlay, name):
    """Old pods do no work from the moment that the first new one has upgraded Redis."""
    rollout = manifests(overlay)["Deployment", name]["spec"]["strategy"]["rollingUpdate"]
    assert "100%" in (rollout["maxSurge"], rollout["maxUnavailable"])
    assert rollout["maxUnavailable"] in (1, "100%")
