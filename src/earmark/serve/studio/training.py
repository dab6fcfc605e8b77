"""The folder's model, and training a new one in a process of its own, which can be stopped at any moment."""

import hashlib
import json
import secrets
import subprocess
import sys
import threading
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from earmark import saving
from earmark.errors import EarmarkError
from earmark.serve.studio.descriptions import Json, describe_takes
from earmark.serve.studio.workspace import Gone, Listing, Workspace
from earmark.speech.model_file import MODEL_FORMAT
from earmark.speech.recognizer import Recognizer, load
from earmark.speech.training.recipes import make_recipe

_MOST_SUSPECTS = 50


@lru_cache(maxsize=1)
def _loaded(path: Path, changed: int) -> tuple[Recognizer, str]:
    return load(path), _digest(path)


def _digest(path: Path) -> str:
    return hashlib.blake2b(path.read_bytes()).hexdigest()


class Training:
    """The `state` in `status` is "idle", "running", "done", "failed" or "cancelled"."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._review_path, self._lock = workspace, workspace.own / "review.json", threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self.status: Json = {"state": "idle"}

    def model(self) -> Recognizer:
        return self._stored()[0]

    def _stored(self) -> tuple[Recognizer, str]:
        if not (path := self._workspace.model_path).exists():
            raise Gone("There is no model yet. Train one first.")
        return _loaded(path, path.stat().st_mtime_ns)

    def describe_model(self, listing: Listing) -> Json:
        (model, digest), review = self._stored(), Json()
        with suppress(FileNotFoundError, ValueError, LookupError):  # a command may have trained this model
            review = json.loads(self._review_path.read_bytes())[digest]
        takes = {id: take for own in listing.words.values() for id, take in own.items()}
        suspects = [(id, reason) for id, reason in review.get("suspects", ()) if id in takes][:_MOST_SUSPECTS]
        described = {each["id"]: each for each in describe_takes({id: takes[id] for id, _ in suspects})}
        return {
            "id": digest[:16],
            "words": model.words,
            "recipe": model.recipe.name,
            "bytes": self._workspace.model_path.stat().st_size,
            "is_current": review["corpus"] == listing.fingerprint if review else None,
            "held_out": model.held_out and vars(model.held_out) | {"interval": model.held_out.interval},
            "confusable": review.get("confusable", []),
            "suspects": [described[id] | {"faults": [reason]} for id, reason in suspects],
        }

    def start(self, recipe: str) -> None:
        make_recipe(recipe, {})
        saving.check_destination(self._workspace.model_path, MODEL_FORMAT)
        fingerprint, draft = self._workspace.listing().fingerprint, self._workspace.own / f"{secrets.token_hex(6)}.part"
        command = [
            sys.executable,
            "-Pm",
            "earmark.serve.studio.trainee",
            str(self._workspace.folder),
            recipe,
            str(draft),
        ]
        with self._lock:
            if self._process:
                raise EarmarkError("Training is already running.")
            # In a session of its own, it is not sent the terminal's Ctrl-C; the studio stops it.
            self._process = subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True)
            self.status = {"state": "running", "stage": "Starting", "done": 0, "total": 0}
            threading.Thread(target=self._follow, args=(self._process, draft, fingerprint), daemon=True).start()

    def cancel(self) -> None:
        with self._lock:
            if self._process:
                self._process.kill()
                self._process, self.status = None, {"state": "cancelled"}

    def _follow(self, process: subprocess.Popen[bytes], draft: Path, fingerprint: str) -> None:
        outcome: Json = {"error": "Training stopped unexpectedly. The computer may have run out of memory."}
        with process:
            for news in (json.loads(line) for line in process.stdout or () if line.endswith(b"\n")):
                with self._lock:
                    if "stage" not in news:
                        outcome = news
                    elif process is self._process:
                        self.status = {"state": "running", **news}
        with self._lock:
            if process is self._process:
                self._process, self.status = None, self._conclude(outcome, draft, fingerprint)
        draft.unlink(missing_ok=True)

    def _conclude(self, outcome: Json, draft: Path, fingerprint: str) -> Json:
        if "error" in outcome:
            return {"state": "failed", **outcome}
        try:
            review = {_digest(draft): outcome["review"] | {"corpus": fingerprint}}
            saving.replace_file(self._review_path, json.dumps(review).encode())
            saving.save(self._workspace.model_path, draft.read_bytes(), MODEL_FORMAT)
        except (EarmarkError, OSError) as error:
            return {"state": "failed", "error": str(error)}
        return {"state": "done"}
