"""The folder's model file, which commands may write too, and the record of what it has learned."""

import hashlib
import shutil
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import TypeAdapter

from earmark import saving
from earmark.serve.studio.inspection import usable
from earmark.serve.studio.lessons import Lesson, Lessons, Syllabus
from earmark.serve.studio.workspace import Workspace
from earmark.speech.corpus import NOISE, OTHER
from earmark.speech.model_file import MODEL_FORMAT
from earmark.speech.recognizer import Recognizer


@dataclass(frozen=True)
class Findings:
    """What training found. `confusable` has pairs of words, and each of the `suspects` is an id and a reason."""

    confusable: list[list[str]] = field(default_factory=list)
    suspects: list[list[str]] = field(default_factory=list)


@dataclass(frozen=True)
class Record:
    """It `is_trained` if nothing has been added to it since training."""

    digest: str = ""  # of the file
    lessons: Lessons = field(default_factory=dict)
    is_trained: bool = False
    findings: Findings = field(default_factory=Findings)


_RECORD = TypeAdapter(Record)


def _digest(content: bytes) -> str:
    return hashlib.blake2b(content, digest_size=8).hexdigest()


class ModelStore:
    """A file that the studio did not write is never lost. It goes to the trash, and `set_aside` says where."""

    def __init__(self, workspace: Workspace) -> None:
        self._path, self._record_path, self._trash = workspace.model_path, workspace.own / "model.json", workspace.trash
        self._version: tuple[int, ...] | None = None
        self._is_own = False
        self.set_aside: Path | None = None

    @property
    def has_changed(self) -> bool:
        """Since it was last read or written."""
        return saving.version_of(self._path) != self._version

    def read_record(self) -> Record | None:
        """None unless the studio wrote the file that is there."""
        self._version, self._is_own = saving.version_of(self._path), False
        with suppress(OSError, ValueError):
            record = _RECORD.validate_json(self._record_path.read_bytes())
            self._is_own = record.digest == _digest(self._path.read_bytes())
        return record if self._is_own else None

    def write(self, model: Recognizer, record: Record) -> Record:
        """A model with no words leaves no file."""
        if self._path.is_file() and (self.has_changed or not self._is_own):
            self.set_aside = Path(shutil.copy2(self._path, self._trash.new_bin()))
            if not MODEL_FORMAT.describes(self._path):
                self._path.unlink()
        if model.words:
            record = replace(record, digest=_digest(content := model.to_bytes()))
            saving.save(self._path, content, MODEL_FORMAT)
            saving.replace_file(self._record_path, _RECORD.dump_json(record))
        else:
            self._path.unlink(missing_ok=True)
        self._version, self._is_own = saving.version_of(self._path), True
        return record

    def guess_lessons(self, model: Recognizer, syllabus: Syllabus) -> Lessons:
        """For a model from elsewhere. It has learned a word's takes if they are older than it, and as many."""
        saved, counts = self._path.stat().st_mtime_ns, dict(zip(model.words, model.trained_on.takes, strict=True))

        def guess(word: str, lesson: Lesson) -> Lesson:
            takes = syllabus.takes[word]
            # The time of the last change of status is also that of a move, or of a copy that kept its date.
            is_older = all(take.path.stat().st_ctime_ns <= saved for take in takes.values())
            is_as_many = word in (NOISE, OTHER) or counts[word] == len(takes) or counts[word] == len(usable(takes))
            return lesson if is_older and is_as_many else Lesson(is_outdated=True)

        return {word: guess(word, own) for word, own in syllabus.lessons.items() if word in (*counts, NOISE, OTHER)}
