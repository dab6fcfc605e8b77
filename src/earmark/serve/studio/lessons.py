"""What a model should have learned from a folder, and bringing it there without training it again."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from earmark.parallel import one_blas_thread
from earmark.progress import quietly
from earmark.serve.studio.inspection import ENOUGH_TAKES, has_usable, notes_on, usable
from earmark.serve.studio.listing import Listing, Takes
from earmark.serve.studio.settings import Settings
from earmark.serve.studio.voices import voiced_words
from earmark.speech.corpus import NOISE, OTHER
from earmark.speech.detection.vocabulary import Vocabulary
from earmark.speech.recognizer import Recognizer
from earmark.speech.synthesis.phrases import Phrases
from earmark.speech.training import editing
from earmark.speech.training.standard import StandardRecipe


class Lesson(NamedTuple):
    """A word's takes, by their ids, and the `language` in which synthetic voices say it.

    One that a model has learned `is_outdated` if it must be learned again even from the same takes.
    """

    takes: frozenset[str] = frozenset()
    language: str | None = None
    is_outdated: bool = False


Lessons = Mapping[str, Lesson]


class Taught(NamedTuple):
    """A model, which may have no words yet, and what it has learned."""

    model: Recognizer
    lessons: Lessons

    @staticmethod
    def nothing(recipe: StandardRecipe) -> Taught:
        return Taught(Recognizer(**vars(recipe.without_words(quietly)), recipe=recipe), {})


@dataclass(frozen=True)
class Syllabus:
    """All that there is to learn. `NOISE` and `OTHER` are among its words, and come last."""

    takes: Mapping[str, Takes]
    lessons: Lessons

    @staticmethod
    def of(listing: Listing, settings: Settings) -> Syllabus:
        languages = {word: own for word, own in voiced_words(listing, settings).items() if isinstance(own, str)}
        takes = {word: own for word, own in (listing.words | listing.extras).items() if own or word in languages}
        return Syllabus(takes, {word: Lesson(frozenset(own), languages.get(word)) for word, own in takes.items()})

    @cached_property
    def has_words(self) -> bool:
        words = self.lessons.keys() - {NOISE, OTHER}
        return any(self.lessons[word].language or has_usable(self.takes[word]) for word in words)

    def changed(self, learned: Lessons) -> list[str]:
        return [word for word in {**self.lessons, **learned} if learned.get(word) != self.lessons.get(word)]


def caught_up(taught: Taught, syllabus: Syllabus, most_seconds: float) -> Taught:
    """Learn what has changed, but from no more than `most_seconds` of sound for any word.

    The room's noise is in every word, so a change in that is left to training.
    """
    model, lessons = taught.model, dict(taught.lessons)
    with one_blas_thread:
        for word in [*(word for word in syllabus.changed(lessons) if word not in (NOISE, OTHER)), OTHER]:
            if (known := lessons.get(word, Lesson())) == (wanted := syllabus.lessons.get(word, Lesson())):
                continue
            takes = syllabus.takes.get(word, {})
            seconds = {id: note.seconds for id, note in notes_on(takes).items() if note.is_usable}
            new = [id for id in seconds if id not in known.takes]
            if not _only_grows(word, known, wanted) and sum(seconds.values()) <= most_seconds:
                model = _learned(_forgotten(model, word), word, [*seconds], wanted.language, syllabus)
                lessons[word] = wanted
                if word != OTHER and OTHER in lessons:
                    lessons[OTHER] = lessons[OTHER]._replace(is_outdated=True)
            elif sum(seconds[id] for id in new) <= most_seconds:
                model = _learned(model, word, new, None, syllabus)
                lessons[word] = known._replace(takes=known.takes | wanted.takes)
    return Taught(model, {word: lesson for word, lesson in lessons.items() if lesson != Lesson()})


def _only_grows(word: str, known: Lesson, wanted: Lesson) -> bool:
    """A word's first few takes settle its states, so until it has those it is learned afresh."""
    is_settled = word == OTHER or len(known.takes) >= ENOUGH_TAKES
    return is_settled and known.takes <= wanted.takes and known._replace(takes=wanted.takes) == wanted


def _forgotten(model: Recognizer, word: str) -> Recognizer:
    if word == OTHER:
        return _edited(model, editing.without_impostors(model, model.recipe))
    return _edited(model, editing.removed(model, word)) if word in model.words else model


def _learned(model: Recognizer, word: str, ids: list[str], language: str | None, syllabus: Syllabus) -> Recognizer:
    if ids and (word != OTHER or model.words):
        noise = () if word == OTHER else usable(syllabus.takes.get(NOISE, {})).values()
        model = _edited(model, editing.added(model, model.recipe, [*(syllabus.takes[word][id] for id in ids), *noise]))
    return _edited(model, editing.typed(model, model.recipe, Phrases.of(word, language))) if language else model


def _edited(model: Recognizer, vocabulary: Vocabulary) -> Recognizer:
    return replace(model, **{name: getattr(vocabulary, name) for name in Vocabulary.__annotations__}, held_out=None)
