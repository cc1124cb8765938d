"""Starts `headcount` as a fork of a process that has imported it, which saves seconds each time."""

import gc
import multiprocessing
import os
import subprocess
import sys
from pathlib import Path

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(["headcount.cli", "headcount.server", "pytest"])


class Forked:
    """Has the methods of `subprocess.Popen` that tests use. `stdout` and `stderr` are files."""

    def __init__(self, arguments, *, stdout, stderr, env, cwd):
        given = list(map(str, arguments)), stdout.name, stderr.name, env, cwd or Path.cwd()
        self._process = _context.Process(target=_run, args=given, daemon=True)
        self._process.start()
        self.pid, self.terminate, self.kill = (
            self._process.pid,
            self._process.terminate,
            self._process.kill,
        )

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired("headcount", timeout)
        return self.poll()

    def send_signal(self, signal):
        if self.poll() is None:
            os.kill(self.pid, signal)


def _run(arguments, stdout, stderr, env, cwd):
    from headcount.cli import main

    gc.freeze()
    for number, path in enumerate((stdout, stderr), 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND), number)
    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd)
    # A daemon may start no process of its own, as training does.
    multiprocessing.current_process().daemon = False
    sys.argv = ["headcount", *arguments]
    main()
