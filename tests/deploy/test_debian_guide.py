"""The unit's command, with the guide's config file and certificate, up to the weekly mail."""

import configparser
import io
import re
import ssl
import subprocess

import httpx

from tests.deploy.rendering import DEPLOY
from tests.rig.mail import MailServer
from tests.rig.servers import free_port
from tests.rig.service import COMMAND, _start
from tests.rig.waiting import eventually


def test_the_guide_leads_to_a_weekly_mail(tmp_path, command, monkeypatch):
    def moved(text):
        text = text.replace("/etc/headcount", str(tmp_path)).replace("0.0.0.0", "127.0.0.1")
        return text.replace("/var/lib/headcount", str(tmp_path / "data"))

    guide = moved((DEPLOY.parent / "docs/debian.md").read_text())
    (unit := configparser.ConfigParser()).read(DEPLOY / "headcount.service")
    program, *arguments = moved(unit["Service"]["ExecStart"]).split()
    adding = re.search(rf"-u {unit['Service']['User']} -- {program} (users add .*)", guide)[1]
    making = re.search(r"(?s)openssl req.*?cert\.pem", guide)[0].replace("$(hostname)", "localhost")
    subprocess.run(making, shell=True, cwd=tmp_path, check=True, capture_output=True)
    monkeypatch.chdir(tmp_path)
    with MailServer(tmp_path) as smtp:
        config = re.sub(r"mailtos:\S+", smtp.url(), re.search(r"(?s)```yaml(.*?)```", guide)[1])
        (tmp_path / "headcount.yaml").write_text(f"{config}port: {(port := free_port())}\n")
        monkeypatch.setattr("sys.stdin", io.StringIO("a long password\n"))
        assert not command(*adding.split()).failed
        with (log := tmp_path / "log").open("w") as file:
            env = {"SSL_CERT_FILE": str(smtp.authority)}
            process = _start(
                [*COMMAND, *arguments], stdout=file, stderr=file, env=env, cwd=tmp_path
            )
        trust = ssl.create_default_context(cafile=tmp_path / "cert.pem")
        try:
            eventually(lambda: "listening on" in log.read_text() or process.poll(), 90)
            with httpx.Client(
                base_url=f"https://localhost:{port}/v1", verify=trust, timeout=60, trust_env=False
            ) as http:
                weekly = {"every": "week", "notify": ["manager"]}
                for route, body in {
                    "session": {"id": "anna", "password": "a long password"},
                    "cameras": {"id": "door", "url": "rtsp://127.0.0.1:1/"},
                    "areas": {"id": "shop", "zones": [{"camera": "door"}], "reports": [weekly]},
                    "destinations/manager/test": {"area": "shop", "every": "week"},
                }.items():
                    assert http.post(route, json=body).is_success, route
            process.terminate()
            assert process.wait(30) == 0
        finally:
            process.kill()
    assert any(subject.startswith("shop, ") for subject in smtp.subjects)
