"""A real server on loopback."""

import os
import re
import subprocess
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import requests

from support import DRAGOMAN


@dataclass
class Running:
    url: str
    process: subprocess.Popen
    log: Path

    def post(self, path, **json):
        return requests.post(self.url + path, json=json, timeout=120)

    def metric(self, name):
        text = requests.get(f"{self.url}metrics", timeout=60).text
        return float(re.search(rf"^{name} (\S+)", text, re.M)[1])


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def serving(*arguments, **environment):
    return running(["serve", "--port", "0", *arguments], "serving on", environment)


@contextmanager
def running(arguments, ready, environment, folder=None):
    """`ready` is what the command prints once it has given its address."""
    with tempfile.NamedTemporaryFile() as file:
        command, log = [*DRAGOMAN, *map(str, arguments)], Path(file.name)
        process = subprocess.Popen(
            command, stdout=file, stderr=file, env=os.environ | environment, cwd=folder
        )
        try:
            wait_for(lambda: ready in log.read_text() or process.poll() is not None)
            found = re.search(r"http://127\.0\.0\.1:\S+", log.read_text())
            assert found, log.read_text()
            yield Running(found[0], process, log)
        finally:
            process.kill()
            process.wait()
