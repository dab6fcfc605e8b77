import logging
import os
import shutil
import signal
import sys

import pytest
from hypothesis import HealthCheck, settings

import earmark
from earmark import cli, parallel
from earmark.cli.demo import CORPUS
from earmark.speech.features import whisper_weights

from .browsers import browser, playwright, room  # noqa: F401 (fixtures)

settings.register_profile(
    "quick", max_examples=20, deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def _default_threads():
    yield
    parallel.set_threads(None)


@pytest.fixture(autouse=True)
def _no_figures_left_open():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.fixture(scope="session")
def discrete():
    return earmark.train(CORPUS / "train", "discrete")


@pytest.fixture
def corpus(tmp_path):
    """A copy of the demo's training takes, free to spoil."""
    return shutil.copytree(CORPUS / "train", tmp_path / "words")


@pytest.fixture
def run(capsys, monkeypatch):
    """Run the command in this process; return its exit status, standard output and standard error."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["earmark", *map(str, arguments)])
        monkeypatch.setattr(logging.getLogger("earmark"), "handlers", [])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def standard():
    return earmark.train(CORPUS / "train")


@pytest.fixture(scope="session")
def whisper():
    try:
        return whisper_weights.load_whisper(whisper_weights.DEFAULT)[0]
    except earmark.EarmarkError as error:
        if os.environ.get("CI") or "could not be downloaded" not in str(error):
            raise
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def pretrained(whisper):
    return earmark.train(CORPUS / "train", "pretrained")


@pytest.fixture(params=["standard", "pretrained", "discrete"])
def model(request):
    return request.getfixturevalue(request.param)


def pytest_configure():
    # A background job ignores Ctrl-C, and so would the commands that tests stop with it.
    signal.signal(signal.SIGINT, signal.default_int_handler)
