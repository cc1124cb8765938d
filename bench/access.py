"""Times the check of a key and of a session, with as many keys as there may be.

python -m bench.access

It sends requests through the access rules to a route that does nothing, and takes off what they
cost without the rules. The check asks no store, so it is the same in a fleet.
"""

import asyncio
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from starlette.responses import Response

from headcount.access.accounts import MAX_ACCOUNTS, Accounts
from headcount.api.access import AccessRules
from headcount.api.app import create_app
from headcount.api.change_recording import ChangeRecording
from headcount.app import access_parts
from headcount.runtime.clock import Clock
from headcount.runtime.process import Process
from headcount.runtime.supervisor import Supervisor
from headcount.settings.server import ServerSettings
from headcount.store.sqlite.store import SqliteStore

REQUESTS = 5000
# One of the last in the table of routes.
PATH = "/v1/cameras/door/teaching/frames/1/picture.jpg"


async def processor_ms(app, header):
    async def send(message):
        assert message.get("status", 200) == 200

    scope = {"type": "http", "method": "GET", "path": PATH, "client": ("10.0.0.1", 1)}
    began_s = time.process_time()
    for _ in range(REQUESTS):
        await app(scope | {"headers": [(b"host", b"headcount.example"), header]}, None, send)
    return 1000 * (time.process_time() - began_s) / REQUESTS


def main():
    with TemporaryDirectory() as scratch, closing(SqliteStore(Path(scratch))) as store:
        settings = ServerSettings(token="sesame")
        process = Process(Supervisor(), parts=access_parts(store, settings, Clock()))
        accounts, routes = process.part(Accounts), create_app(process, settings).routes
        keys = [accounts.add_key(f"key{n}", "viewer")[1] for n in range(MAX_ACCOUNTS)]
        session = accounts.start_session(accounts.add_user("anna", "viewer", None))
        bare = Response()
        guarded = AccessRules(ChangeRecording(bare, routes, process), routes, process, settings)
        for name, header in {
            "a key": (b"authorization", f"Bearer {keys[-1]}".encode()),
            "a session": (b"cookie", f"headcount-session={session}".encode()),
            "the token": (b"authorization", b"Bearer sesame"),
        }.items():
            with_ms, without_ms = (asyncio.run(processor_ms(a, header)) for a in (guarded, bare))
            print(f"Checking {name} adds {with_ms - without_ms:.3f} ms of processor time")


if __name__ == "__main__":
    main()
