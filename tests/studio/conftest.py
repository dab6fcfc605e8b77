import contextlib
import os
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

    def words(self):
        return {each["word"]: each for each in self.call("GET", "corpus")["words"]}

    def needs(self):
        return {word: (each["takes"], each["needs"]) for word, each in self.words().items()}

    def hears(self, path):
        return self.call("POST", "attempts", path.read_bytes())["word"]

    def until(self, holds):
        """The description of the corpus, once it is as `holds` wants."""
        deadline = time.monotonic() + 120
        while not holds(corpus := self.call("GET", "corpus")):
            assert time.monotonic() < deadline, corpus
            time.sleep(0.05)
        return corpus

    def trained(self):
        """The description of the model, once training has caught up with the folder."""
        return self.until(lambda now: now["model"] and now["model"]["is_current"] and now["model"]["is_trained"])[
            "model"
        ]

    def train(self, recipe="discrete"):
        self.call("POST", "training", recipe=recipe)
        while (status := self.call("GET", "training"))["state"] == "running":
            time.sleep(0.05)
        return status


@contextlib.contextmanager
def running(folder, *options, **environment):
    command = [sys.executable, "-m", "earmark", "studio", folder, "--no-browser", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8", env=os.environ | environment) as process:
        try:
            with contextlib.closing((studio := Running(process, folder)).http):
                yield studio
        finally:
            process.kill()


@pytest.fixture
def studio(corpus, standard):
    """Its folder has a model already, so no training competes with the test."""
    standard.save(corpus / "words.earmark")
    with running(corpus) as studio:
        yield studio


@pytest.fixture
def empty_studio(tmp_path):
    with running(tmp_path / "new") as studio:
        yield studio
