"""The hits and near misses that `earmark listen --keep` has saved, waiting for the user's verdict."""

from contextlib import suppress
from pathlib import Path

from earmark.errors import EarmarkError
from earmark.saving import version_of
from earmark.serve.home.keeper import Kept, kept_in, label_of
from earmark.serve.studio.training import Json
from earmark.serve.studio.trash import Gone
from earmark.speech.recognizer import Recognizer

_NEAREST = 5


class Heard:
    """A recording's id is the time at which it was made."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def waiting(self) -> list[Kept]:
        """Oldest first."""
        return kept_in(self.folder) if self.folder.is_dir() else []

    @property
    def version(self) -> tuple[int, ...] | None:
        """It changes when a recording comes or goes."""
        return version_of(self.folder)

    def find(self, id: str) -> Kept:
        if not (found := next((each for each in self.waiting() if each.time.isoformat() == id), None)):
            raise Gone("That recording is no longer there.")
        return found


def describe_heard(kept: Kept, model: Recognizer) -> Json:
    """`word` is None unless its label is that of just one of the model's words. A sentence's is not."""
    words, nearest = [word for word in model.words if label_of(word) == kept.label], list[str]()
    with suppress(EarmarkError):  # a damaged one can still be deleted
        nearest = list(model.recognize(kept.path).scores)[:_NEAREST] if model.words else []
    return {
        "id": kept.time.isoformat(),
        "is_hit": kept.is_hit,
        "strength": kept.strength,
        "label": kept.label,
        "word": words[0] if len(words) == 1 else None,
        "nearest": nearest,
    }
