"""Training in a process of its own, which can be stopped at any moment."""

import json
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from earmark.serve.studio.trainee import Job

Json = dict[str, Any]
_CRASHED = "Training stopped unexpectedly. The computer may have run out of memory."


class Training:
    """It starts at once. `conclude` gets the findings or the `error`, while the job's output is still there.

    The `state` in `status` is "running" until its owner makes that "done", "failed" or "cancelled".
    """

    def __init__(self, job: Job, conclude: Callable[[Training, Json], None]) -> None:
        self.job, self._conclude = job, conclude
        self._latest: Json = {"stage": "Starting", "done": 0, "total": 0}
        self._ending: Json | None = None
        # In a session of its own, it is not sent the terminal's Ctrl-C; the studio stops it.
        self._process = subprocess.Popen(
            [sys.executable, "-Pm", Job.__module__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        threading.Thread(target=self._follow, daemon=True).start()

    @property
    def is_running(self) -> bool:
        return self._ending is None

    @property
    def status(self) -> Json:
        return self._ending or {"state": "running", **self._latest}

    def end(self, state: str, **details: str) -> None:
        self._ending = self._ending or {"state": state, **details}
        self._process.kill()

    def _follow(self) -> None:
        outcome: Json = {"error": _CRASHED}
        with suppress(BrokenPipeError), self._process as process:
            assert process.stdin and process.stdout
            pickle.dump(self.job, process.stdin)
            process.stdin.close()
            for news in (json.loads(line) for line in process.stdout if line.endswith(b"\n")):
                if "stage" in news:
                    self._latest = news
                else:
                    outcome = news
        try:
            self._conclude(self, outcome)
        finally:
            self.job.output.unlink(missing_ok=True)
