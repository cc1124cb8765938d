"""Runs what Compose or Kubernetes would run, as plain processes.

Each container gets a loopback address for its name and a folder for its files. Its command,
variables, ports and mounted files are otherwise as they are shipped.
"""

import os
import re
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import httpx

from tests.deploy.rendering import image, program
from tests.rig.waiting import eventually

_PATHS = re.compile(r"(?<![^\s=])/(?:data|demo|etc|prometheus|run|usr)\b")
_HOSTS = re.compile(r'(?<=[/@"])([a-z][\w-]*)(?=:\d)')
# These listen on every address unless told otherwise.
_CONFINING = {
    "redis-server": ["--bind", "{}"],
    "prometheus": ["--web.listen-address={}:9090"],
}


class Network(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder, self._addresses = folder, {}

    def address(self, name):
        high, low = divmod(os.getpid() % 60_000, 256)
        return self._addresses.setdefault(name, f"127.{high + 1}.{low}.{len(self._addresses) + 1}")

    def run(self, name, command, *, env=(), files=(), ports=()):
        """`files` maps paths in the container to a file, a folder, a text, or None for a volume."""
        container = Container(self, name, dict(env), dict(files))
        for port in ports:
            # Fails if another program has the port, which the test must then not talk to.
            socket.create_server((container.address, port)).close()
        container.start(command)
        self.callback(container.kill)
        return container


class Container:
    def __init__(self, network, name, env, files):
        self._network, self._root = network, network.folder / name
        self.address = network.address(name)
        self._root.mkdir()
        for target, source in files.items():
            self._mount(self._root / target.lstrip("/"), source)
        self._env = {"PATH": os.environ["PATH"], "HOME": str(self._root)}
        self._env |= {key: self._local(value) for key, value in env.items()}

    def _local(self, text):
        text = _HOSTS.sub(lambda host: self._network.address(host[0]), text)
        text = _PATHS.sub(lambda path: f"{self._root}{path[0]}", text)
        return text.replace("0.0.0.0", self.address)

    def _mount(self, path, source):
        path.parent.mkdir(parents=True, exist_ok=True)
        if source is None:
            path.mkdir(exist_ok=True)
        elif isinstance(source, str):
            path.write_text(source)
        elif source.is_file():
            path.write_text(self._local(source.read_text()))
        else:
            for file in source.glob("*.*"):
                self._mount(path / file.name, file)

    def _command(self, command):
        name, *arguments = map(self._local, command)
        if name in ("python", "headcount"):
            return [Path(sys.executable).with_name(name), *arguments]
        if name == "redis-cli":
            return [program(name), "-h", self.address, *arguments]
        confining = [part.format(self.address) for part in _CONFINING.get(name, ())]
        return [program(name), *arguments, *confining]

    def start(self, command):
        with (self._root / "log").open("w") as log:
            self.process = subprocess.Popen(
                self._command(command), env=self._env, cwd=self._root, stdout=log, stderr=log
            )

    def kill(self):
        self.process.kill()
        self.process.wait()

    def log(self):
        return (self._root / "log").read_text()

    def succeeds(self, command, **env):
        run = subprocess.run(self._command(command), env=self._env | env, capture_output=True)
        return run.returncode == 0

    def listens(self, port):
        with socket.socket() as probe:
            return probe.connect_ex((self.address, port)) == 0

    def wait_for_port(self, port):
        eventually(lambda: self.listens(port) or self.process.poll() is not None, 120)
        assert self.process.poll() is None, self.log()

    def http(self, port, token=None):
        self.wait_for_port(port)
        client = httpx.Client(
            base_url=f"http://{self.address}:{port}",
            headers={"Authorization": f"Bearer {token}"} if token else {},
            timeout=60,
            trust_env=False,
        )
        return self._network.enter_context(client)


_ENTRYPOINTS = {"redis": [], "prom/prometheus": ["prometheus"], "bluenviron/mediamtx": ["mediamtx"]}


def run_service(network, name, service, secrets):
    """Start a service of a rendered Compose file."""
    if "build" in service:
        built = image(service["build"]["target"])
    else:
        built = {"env": {}, "files": {}, "entrypoint": _ENTRYPOINTS[service["image"].split(":")[0]]}
    mounts = {
        volume["target"]: Path(volume["source"]) if volume["type"] == "bind" else None
        for volume in service.get("volumes", ())
    }
    mounts |= {each["target"]: secrets[each["source"]] for each in service.get("secrets", ())}
    return network.run(
        name,
        (service["entrypoint"] or built["entrypoint"]) + (service["command"] or []),
        env=built["env"] | service.get("environment", {}),
        files=built["files"] | mounts,
        ports=[port["target"] for port in service.get("ports", ())],
    )


def run_pod(network, name, workload, objects, secret):
    """Start a pod of a Deployment or StatefulSet. `secret` is the one that an operator creates."""
    (container,) = workload["spec"]["template"]["spec"]["containers"]
    built = image("cpu") if "command" not in container else {"env": {}}
    secrets, env = {"headcount": secret}, {}

    def expanded(text):
        return re.sub(r"\$\((\w+)\)", lambda variable: env[variable[1]], text)

    for source in container.get("envFrom", ()):
        if "secretRef" in source:
            env |= secrets[source["secretRef"]["name"]]
        else:
            env |= objects["ConfigMap", source["configMapRef"]["name"]]["data"]
    for variable in container["env"]:
        match variable:
            case {"valueFrom": {"secretKeyRef": {"name": secret_name, "key": key}}}:
                env[variable["name"]] = secrets[secret_name][key]
            case {"valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}}:
                env[variable["name"]] = network.address(name)
            case _:
                env[variable["name"]] = expanded(variable["value"])
    return network.run(
        name,
        (container.get("command") or built["entrypoint"]) + list(map(expanded, container["args"])),
        env=built["env"] | env,
        files={mount["mountPath"]: None for mount in container["volumeMounts"]},
        ports=[port["containerPort"] for port in container["ports"]],
    )


def passes_probes(pod, workload):
    (container,) = workload["spec"]["template"]["spec"]["containers"]
    ports = {port["name"]: port["containerPort"] for port in container["ports"]}

    def passes(probe):
        match probe:
            case {"httpGet": {"port": port, "path": path}}:
                return pod.http(ports[port]).get(path).is_success
            case {"tcpSocket": {"port": port}}:
                return pod.listens(ports[port])
        return pod.succeeds(probe["exec"]["command"])

    return all(passes(probe) for key, probe in container.items() if key.endswith("Probe"))
