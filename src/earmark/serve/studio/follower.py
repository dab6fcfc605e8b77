"""Keeping the model in step with the folder.

A small change is learned at once, in this process. Training then follows in the background, once the folder is quiet.
It gives the model that `earmark train` would, with an estimate of its accuracy, and learns any larger change.
"""

import math
import secrets
import threading
import time
from dataclasses import replace
from typing import NamedTuple

from earmark.errors import EarmarkError
from earmark.serve.studio.lessons import Syllabus, Taught, caught_up
from earmark.serve.studio.listing import Listing
from earmark.serve.studio.model_store import Findings, ModelStore, Record
from earmark.serve.studio.trainee import Job
from earmark.serve.studio.training import Json, Training
from earmark.serve.studio.trash import Gone
from earmark.serve.studio.workspace import Workspace
from earmark.speech.corpus import word_key
from earmark.speech.recognizer import Recognizer, load
from earmark.speech.training import editing
from earmark.speech.training.recipes import make_recipe
from earmark.speech.training.standard import StandardRecipe
from earmark.text import some_of

_WORDS_AT_ONCE, _TAKES_AT_ONCE, _SECONDS_AT_ONCE = 20, 100, 60  # the last is of sound, for each word
_LARGE = 2000  # takes, past which a model that has caught up is trained again only on request
_QUIET_SECONDS = 2.0
_LOOK_SECONDS, _LOOKING_SHARE = 0.5, 0.05  # between looks at the folder, unless they would take more of the time


class Current(NamedTuple):
    model: Recognizer
    record: Record

    @staticmethod
    def nothing() -> Current:
        return Current(Taught.nothing(StandardRecipe()).model, Record())


class Follower:
    """`current` is replaced whole, so any thread may read it. `version` rises whenever the page has more to show.

    `obstacle` says why the model does not follow the folder, and `failure` why a training failed, or they are empty.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._lock, self._has_news = workspace, threading.RLock(), threading.Event()
        self.store, self.current = ModelStore(workspace), Current.nothing()
        self.version, self.obstacle, self.failure, self._unreadable = 0, "", "", ""
        self._training: Training | None = None
        self._seen: object = None
        self._is_opening = False
        self._syllabus, self._train_at = Syllabus({}, {}), math.inf
        self._has_news.set()

    @property
    def status(self) -> Json:
        return self._training.status if self._training else {"state": "idle"}

    @property
    def is_behind_the_file(self) -> bool:
        """Whether the model file has been replaced, and has not yet been read to its end."""
        return self.store.has_changed or self._is_opening

    def model(self) -> Recognizer:
        """With whatever has just been added."""
        with self._lock:
            if self._has_news.is_set() or self.store.has_changed:
                self.look()
        if not self.current.model.words:
            raise Gone(self.obstacle or "There is no model yet. Type a word, or record one.")
        return self.current.model

    def is_current(self, syllabus: Syllabus) -> bool:
        model, record = self.current
        is_right_recipe = model.recipe.name == self._workspace.settings.recipe
        return record.lessons == syllabus.lessons and is_right_recipe and not self.obstacle

    def poke(self) -> None:
        """Something has changed."""
        self._has_news.set()

    def run(self) -> None:
        """For ever."""
        while True:
            self._has_news.wait(max(_LOOK_SECONDS, self.look() / _LOOKING_SHARE))

    def look(self) -> float:
        """Learn what has changed, and start training if it is due. Returns the seconds that listing the folder took."""
        with self._lock:
            self._has_news.clear()
            began, seconds, earlier, self._seen = time.thread_time(), 0.0, self._seen, None
            try:
                listing, seconds = self._workspace.listing(), time.thread_time() - began
                if is_replaced := self.store.has_changed:
                    self._is_opening = True
                    try:
                        self._open(listing)
                    finally:
                        self._is_opening = False
                self._seen = listing, self._workspace.settings
                if is_replaced or self._seen != earlier:
                    self._follow(listing)
                if time.monotonic() >= self._train_at and self.status["state"] != "running":
                    self._start_training()
            except (EarmarkError, OSError) as error:
                self.obstacle, self.version = str(error), self.version + (self.obstacle != str(error))
            return seconds

    def train(self) -> None:
        """Now, even in place of a model that the folder does not explain."""
        with self._lock:
            self.look()
            if (listing := self._workspace.listing()).is_doubtful:
                raise EarmarkError(listing.problems[0])
            self._start_training()

    def cancel(self) -> None:
        with self._lock:
            if self._training and self._training.is_running:
                self._give_up(self._training, "cancelled")
                self._train_at = math.inf

    def close(self) -> None:
        """Let a model that is being written be finished, and then do no more."""
        self._lock.acquire()
        if self._training:
            self._training.end("cancelled")
            self._training.job.output.unlink(missing_ok=True)

    def rename(self, old: str, new: str) -> str:
        """A word, in the folder and in the model, which so need not learn it again."""
        with self._lock:
            self.look()
            (model, record), old = self.current, self._workspace.listing().spelling(old) or old
            new = self._workspace.rename_word(old, new)
            syllabus = Syllabus.of(self._workspace.listing(), self._workspace.settings)
            lesson = record.lessons.get(old)
            if old in model.words and lesson and lesson == self._syllabus.lessons.get(old) and not lesson.language:
                lessons = {word: own for word, own in record.lessons.items() if word != old}
                self._publish(model.rename(old, new), Record(lessons=lessons | {new: syllabus.lessons[new]}))
            self.look()
            return new

    def _open(self, listing: Listing) -> None:
        """A model that the studio did not write brings its recipe and its sensitivities."""
        record, self._unreadable = self.store.read_record(), ""
        self.current = Current.nothing()
        if not self._workspace.model_path.exists():
            return
        try:
            model = load(self._workspace.model_path)
        except EarmarkError as error:
            self._unreadable = str(error)
            return
        if record is None:
            self.cancel()
            self._workspace.choose(lambda settings: settings.with_recipe_of(model).with_sensitivities_of(model))
            for word in model.words:
                if (spelling := listing.spelling(word) or word) != word:
                    model = model.rename(word, spelling)
            lessons = self.store.guess_lessons(model, Syllabus.of(listing, self._workspace.settings))
            record = Record(digest=secrets.token_hex(8), lessons=lessons, is_trained=True)
        self.current = Current(model, record)

    def _follow(self, listing: Listing) -> None:
        self._syllabus = syllabus = Syllabus.of(listing, self._workspace.settings)
        self.obstacle = self._obstacle(listing)
        if self._training and self._training.job.recipe.name != self._workspace.settings.recipe:
            self._training.end("cancelled")
        if not self._unreadable:
            self._publish(*(self.current if self.obstacle else self._caught_up(self.current)))
        takes, is_current = sum(map(len, syllabus.takes.values())), self.is_current(syllabus)
        if self.obstacle or not syllabus.has_words:
            self._train_at = math.inf
        elif not is_current:
            self._train_at = 0
        else:
            is_worth_it = 0 < takes <= _LARGE and not self.current.record.is_trained
            self._train_at = time.monotonic() + _QUIET_SECONDS if is_worth_it else math.inf
        self.version += 1

    def _obstacle(self, listing: Listing) -> str:
        model, record = self.current
        if listing.is_doubtful:
            return listing.problems[0]
        if strange := [f"'{word}'" for word in model.words if word not in {*record.lessons, *self._syllabus.lessons}]:
            return f"{self._workspace.model_path.name} knows {some_of(strange)}, of which the folder has no takes."
        return self._unreadable

    def _caught_up(self, current: Current) -> Current:
        (model, record), syllabus = current, self._syllabus
        if not syllabus.has_words:
            return Current.nothing()
        changed = syllabus.changed(record.lessons)
        known = {id for word in changed if word in record.lessons for id in record.lessons[word].takes}
        new = sum(id not in known for word in changed for id in syllabus.takes.get(word, ()))
        if not changed or len(changed) > _WORDS_AT_ONCE or new > _TAKES_AT_ONCE or not editing.can_learn(model):
            return current
        model, lessons = caught_up(Taught(model, record.lessons), syllabus, _SECONDS_AT_ONCE)
        return Current(model, replace(record, lessons=lessons, is_trained=False))

    def _publish(self, model: Recognizer, record: Record) -> None:
        settings = self._workspace.settings
        own = {word: value for word in model.words if (value := settings.sensitivities.get(word_key(word))) is not None}
        if (model.sensitivity, model.word_sensitivities) != (settings.sensitivity, own):
            model = replace(model, sensitivity=settings.sensitivity, word_sensitivities=own)
        if model is not self.current.model:
            record = self.store.write(model, record)
        self.current = Current(model, record)

    def _start_training(self) -> None:
        if self._training:
            self._training.end("cancelled")
        settings, draft = self._workspace.settings, self._workspace.own / f"{secrets.token_hex(6)}.part"
        job = Job(self._syllabus, make_recipe(settings.recipe, settings.options), draft)
        self._training, self._train_at, self.version = Training(job, self._conclude), math.inf, self.version + 1

    def _conclude(self, training: Training, outcome: Json) -> None:
        """The folder may have changed meanwhile, and the new model catches up before anybody sees it."""
        with self._lock:
            self.look()
            if not training.is_running:
                return
            try:
                if "error" in outcome:
                    raise EarmarkError(outcome["error"])
                record = Record(lessons=training.job.syllabus.lessons, is_trained=True, findings=Findings(**outcome))
                self._publish(*self._caught_up(Current(load(training.job.output), record)))
            except (EarmarkError, OSError) as error:
                # A take that was moved meanwhile is no failure: another training is already due.
                self.failure = str(error) if training.job.syllabus == self._syllabus else ""
                self._give_up(training, "failed", error=str(error))
            else:
                self.failure, self._unreadable, self._seen = "", "", None
                training.end("done")
                self.look()

    def _give_up(self, training: Training, state: str, **details: str) -> None:
        """The model goes on with the recipe that it has."""
        training.end(state, **details)
        if training.job.recipe.name != self.current.model.recipe.name:
            self._workspace.choose(lambda settings: settings.with_recipe_of(self.current.model))
        self.version += 1
