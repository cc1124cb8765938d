"""A real kube-apiserver on etcd. It has no nodes, so it judges objects and runs none."""

import secrets
import ssl

import httpx
import trustme

from tests.rig.servers import free_port
from tests.rig.waiting import eventually


def api_server(network):
    """Start both, and give a client that has every right."""
    address, port, token = network.address("apiserver"), free_port(), secrets.token_hex()
    etcd_port = free_port()
    etcd, peer = (f"http://{network.address('etcd')}:{each}" for each in (etcd_port, free_port()))
    command = ["etcd", f"--listen-client-urls={etcd}", f"--advertise-client-urls={etcd}"]
    network.run("etcd", [*command, f"--listen-peer-urls={peer}"]).wait_for_port(etcd_port)

    authority = trustme.CA()
    certificate = authority.issue_cert(address)
    files = {
        "/tls.pem": certificate.private_key_and_cert_chain_pem.bytes().decode(),
        "/key.pem": certificate.private_key_pem.bytes().decode(),
        "/tokens.csv": f"{token},admin,admin,system:masters\n",
    }
    flags = {
        "etcd-servers": etcd,
        "bind-address": address,
        "advertise-address": address,
        "secure-port": port,
        "tls-cert-file": "tls.pem",
        "tls-private-key-file": "tls.pem",
        "token-auth-file": "tokens.csv",
        "service-account-issuer": "test",
        "service-account-key-file": "key.pem",
        "service-account-signing-key-file": "key.pem",
        # Its own service cannot point at loopback.
        "endpoint-reconciler-type": "none",
        # No controller is there to make the namespace's default account.
        "disable-admission-plugins": "ServiceAccount",
    }
    command = ["kube-apiserver", *(f"--{name}={value}" for name, value in flags.items())]
    network.run("apiserver", command, files=files).wait_for_port(port)
    trust = ssl.create_default_context()
    authority.configure_trust(trust)
    client = httpx.Client(
        base_url=f"https://{address}:{port}",
        headers={"Authorization": f"Bearer {token}"},
        verify=trust,
        timeout=60,
        trust_env=False,
    )
    network.enter_context(client)
    eventually(lambda: client.get("/livez").is_success, 120)
    return client


def create(client, manifest, *, dry_run=False):
    """An unknown or repeated field is an error."""
    version, kind = manifest["apiVersion"], manifest["kind"]
    group = f"/apis/{version}" if "/" in version else f"/api/{version}"

    def served():
        reply = client.get(group)
        resources = reply.json()["resources"] if reply.is_success else []
        return [each for each in resources if each["kind"] == kind and "/" not in each["name"]]

    (resource,) = eventually(served)
    scope = f"/namespaces/{manifest['metadata']['namespace']}" if resource["namespaced"] else ""
    params = {"fieldValidation": "Strict"} | ({"dryRun": "All"} if dry_run else {})
    return client.post(f"{group}{scope}/{resource['name']}", json=manifest, params=params)


def pod_of(workload):
    """Give the pod that a controller would make of a Deployment or StatefulSet."""
    template = workload["spec"]["template"]
    claims = [
        {"name": name, "persistentVolumeClaim": {"claimName": name}}
        for claim in workload["spec"].get("volumeClaimTemplates", ())
        if (name := claim["metadata"]["name"])
    ]
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": workload["metadata"] | template["metadata"],
        "spec": template["spec"] | {"volumes": template["spec"].get("volumes", []) + claims},
    }


def stand_in_definition(kind):
    """Define one of the Prometheus Operator's kinds, with any content allowed."""
    plural, group = f"{kind.lower()}s", "monitoring.coreos.com"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        },
    }
