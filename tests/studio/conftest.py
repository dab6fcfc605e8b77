import contextlib
import subprocess
import sys
import time
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest


class Running:
    """The real command, in a process of its own."""

    def __init__(self, process, folder):
        self.process, self.folder, self.address = process, folder, process.stdout.readline().split()[-1]
        self.host, [self.token] = urlsplit(self.address).netloc, parse_qs(urlsplit(self.address).query)["token"]
        headers = {"Authorization": f"Bearer {self.token}"}
        self.http = httpx.Client(base_url=f"http://{self.host}/api/", headers=headers, timeout=120, trust_env=False)

    def call(self, method, path, content=None, **query):
        reply = self.http.request(method, path, params=query, content=content)
        assert reply.is_success, reply.text
        return reply.json()

    def refusal(self, method, path, content=None, **query):
        reply = self.http.request(method, path, params=query, content=content)
        assert reply.is_client_error, reply.text
        return reply.json()["error"]

    def train(self, recipe="discrete"):
        self.call("POST", "training", recipe=recipe)
        while (status := self.call("GET", "training"))["state"] == "running":
            time.sleep(0.05)
        return status


@contextlib.contextmanager
def running(folder):
    command = [sys.executable, "-m", "earmark", "studio", folder, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as process:
        try:
            with contextlib.closing((studio := Running(process, folder)).http):
                yield studio
        finally:
            process.kill()


@pytest.fixture
def studio(corpus):
    with running(corpus) as studio:
        yield studio


@pytest.fixture
def empty_studio(tmp_path):
    with running(tmp_path / "new") as studio:
        yield studio
