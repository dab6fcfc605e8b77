"""Commands and code that use the model. They name everything in full, so they run from any folder, as they are."""

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from earmark.serve.studio.training import Json

_PYTHON = """\
import earmark
import sounddevice

model = earmark.load({model!r})
with sounddevice.InputStream(channels=1) as microphone:
    listener = model.listener(microphone.samplerate{wake})
    while True:
        for event in listener.push(microphone.read(2048)[0]):
            print(event.kind, event.word, flush=True)"""


def snippets(model: Path, wake: str | None, heard: Path, take: Path | None) -> dict[str, Json]:
    """Each has a `title` and its `code`."""
    script = shutil.which("earmark", path=sysconfig.get_path("scripts"))
    earmark = [script] if script else [sys.executable, "-m", "earmark"]
    listen = [*earmark, "listen", str(model), *([f"--wake={wake}"] if wake else [])]
    echo = "echo You said" if os.name == "posix" else _line(sys.executable, "-c", "import sys; print(sys.argv[1])")
    python = _PYTHON.format(model=str(model), wake=f", wake={wake!r}" if wake else "")
    made = {
        "listen": ("Listen, in a terminal", _line(*listen)),
        "run": ("Run a program for each command", _line(*listen, "--run", f"{echo} {{word}}")),
        "keep": ("Listen, and save what is heard for Review", _line(*listen, "--keep", heard)),
        "recognize": ("Recognise a recording", take and _line(*earmark, "recognize", model, take)),
        "python": (f"Listen, in a script for {sys.executable}", python),
    }
    return {name: {"title": title, "code": code} for name, (title, code) in made.items() if code}


def _line(*arguments: str | Path) -> str:
    return (shlex.join if os.name == "posix" else subprocess.list2cmdline)(list(map(str, arguments)))
