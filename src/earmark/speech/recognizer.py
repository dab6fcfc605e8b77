"""A trained model, and its answers."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from earmark import saving
from earmark.arrays import Floats
from earmark.audio import files
from earmark.audio.sound import Sound
from earmark.errors import EarmarkError, or_error
from earmark.parallel import map_in_rounds, one_blas_thread
from earmark.speech import model_file
from earmark.speech.acoustic.model import Match
from earmark.speech.corpus import Take
from earmark.speech.corpus.sounds import Reader, in_batches
from earmark.speech.decoding.events import USUAL_WAIT
from earmark.speech.decoding.listener import Listener
from earmark.speech.decoding.transcription import Transcriber, Transcript
from earmark.speech.detection.detector import USUAL_SENSITIVITY, sigmoid, threshold_at
from earmark.speech.detection.vocabulary import Vocabulary
from earmark.speech.features.clip import Clip
from earmark.speech.summaries import HeldOut, Review
from earmark.speech.synthesis.phrases import Phrases
from earmark.speech.training import editing
from earmark.speech.training.recipe import Recipe

_BATCH = 80  # files that are read and then scored in one call, at most


@dataclass(frozen=True)
class Recognition:
    """`best` is the top word, and `word` is the same unless the clip is rejected. Silence has neither.

    `confidence` is the chance that `best` is right. `strength` is the detector's probability that the clip
    is that word and no other sound. `scores` maps every word to its log score, best first.
    `margin` is the best score less the second best.
    """

    word: str | None
    best: str | None
    margin: float | None
    confidence: float | None
    scores: dict[str, float]
    strength: float | None = None


@dataclass(frozen=True, eq=False)
class Recognizer(Vocabulary):
    """What `earmark.train` and `earmark.load` return. Threads may share one."""

    recipe: Recipe
    held_out: HeldOut | None = None
    review: Review = field(default_factory=Review)
    sensitivity: float = USUAL_SENSITIVITY
    word_sensitivities: Mapping[str, float] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<{self.recipe.name} Recognizer of {', '.join(self.words)}>"

    def with_sensitivity(self, sensitivity: float | None, word: str | None = None) -> Recognizer:
        """Set how readily words are accepted.

        Parameters
        ----------
        sensitivity
            From 0 to 1. Above 0.5, fewer words are missed and more other sounds are taken for words.
            None changes nothing.
        word
            The word that it is for. With None, it is for every word that has none of its own.

        Returns
        -------
        Recognizer
            A new model. This one is unchanged.
        """
        if sensitivity is None:
            return self
        if not 0 <= sensitivity <= 1:
            raise EarmarkError(f"The sensitivity must be from 0 to 1, not {sensitivity}.")
        if word is None:
            return replace(self, sensitivity=sensitivity)
        return replace(
            self, word_sensitivities={**self.word_sensitivities, self.words[self.number_of(word)]: sensitivity}
        )

    def sensitivities(self) -> list[float]:
        """The one that holds for each word."""
        return [self.word_sensitivities.get(word, self.sensitivity) for word in self.words]

    @cached_property
    def thresholds(self) -> Floats:
        """For each word, the log odds from which it is accepted."""
        return np.array(list(map(threshold_at, self.sensitivities())))

    @property
    def threshold(self) -> float:
        """The strength from which a word is accepted, unless it has a sensitivity of its own."""
        return 1 - self.sensitivity

    def recognize(self, audio: str | PathLike[str] | ArrayLike, rate: float | None = None) -> Recognition:
        """Recognise the word in a file, or in samples at `rate` Hz: (frames,) or (frames, channels)."""
        with one_blas_thread:
            return self.answers([self.analyse(as_sound(audio, rate))])[0]

    def recognize_files(self, paths: Sequence[str | PathLike[str] | Take]) -> Iterator[Recognition | EarmarkError]:
        """Recognise many files on all cores, in order. A bad file yields its error and does not stop the rest."""
        self.acoustic.encoder.prepare()
        return self._recognize_takes([path if isinstance(path, Take) else Take(Path(path), "") for path in paths])

    def _recognize_takes(self, takes: Sequence[Take]) -> Iterator[Recognition | EarmarkError]:
        def recognize(batch: dict[int, Reader]) -> dict[int, Recognition | EarmarkError]:
            heard = {number: or_error(lambda read: self.analyse(read()), reader) for number, reader in batch.items()}
            answers = iter(self.answers([clip for clip in heard.values() if not isinstance(clip, EarmarkError)]))
            return {number: clip if isinstance(clip, EarmarkError) else next(answers) for number, clip in heard.items()}

        batches = map_in_rounds(recognize, in_batches(takes, min(self.acoustic.batch, _BATCH)))
        ready = dict[int, Recognition | EarmarkError]()
        for number in range(len(takes)):
            while number not in ready:
                ready |= next(batches)
            yield ready.pop(number)

    def transcribe(
        self, audio: str | PathLike[str] | ArrayLike, rate: float | None = None, grammar: str | None = None
    ) -> Transcript:
        """The string of words in a file or in samples, within a `grammar` if one is given."""
        with one_blas_thread:
            if isinstance(audio, str | PathLike):
                return self.transcriber(grammar).transcribe_file(audio)
            return self.transcriber(grammar).transcribe([audio], _required(rate))

    def transcribe_files(
        self, paths: Sequence[str | PathLike[str]], grammar: str | None = None
    ) -> Iterator[Transcript | EarmarkError]:
        """As `recognize_files`."""
        return map_in_rounds(partial(or_error, self.transcriber(grammar).transcribe_file), paths)

    def transcriber(self, grammar: str | None = None) -> Transcriber:
        self.acoustic.encoder.prepare()
        return Transcriber(self, self.thresholds, grammar)

    def listener(
        self,
        rate: float,
        grammar: str | None = None,
        *,
        wake: str | None = None,
        wait: float | None = None,
        near_misses: bool = False,
    ) -> Listener:
        """Make a listener for one stream.

        Parameters
        ----------
        rate
            Of its samples, in Hz.
        grammar
            What may be said. With None, any one word.
        wake
            A word without which commands do not count. One may follow it in the same breath, or after a pause.
        wait
            The seconds after the wake word within which a command must start; 5 by default.
        near_misses
            Whether to report what was nearly accepted too, as events of the kind "near miss".

        Returns
        -------
        Listener
        """
        self.acoustic.encoder.prepare()
        return Listener(self, self.thresholds, rate, grammar, wake, USUAL_WAIT if wait is None else wait, near_misses)

    def analyse(self, sound: Sound) -> Clip | None:
        """None for silence."""
        return Clip.of(sound, self.acoustic.encoder.bank, self.trained_on.rate)

    def answers(self, clips: Sequence[Clip | None]) -> list[Recognition]:
        """As `recognize`, for clips from `analyse`."""
        matches = self.acoustic.match_all([clip for clip in clips if clip is not None])
        answers = map(self._answer, matches, *self.judge(matches), strict=True) if matches else iter(())
        return [Recognition(None, None, None, None, {}) if clip is None else next(answers) for clip in clips]

    def _answer(self, match: Match, odds: np.float64, confidence: np.float64) -> Recognition:
        order = np.argsort(-match.scores, kind="stable").tolist()
        ranked = match.scores[order].tolist()
        best, margin = self.words[order[0]], ranked[0] - ranked[1] if len(order) > 1 else None
        by_word = {self.words[word]: score for word, score in zip(order, ranked, strict=True)}
        word = best if odds >= self.thresholds[order[0]] else None
        return Recognition(word, best, margin, float(confidence), by_word, float(sigmoid(odds)))

    def add(self, word: str, takes: str | PathLike[str] | Iterable[str | PathLike[str]]) -> Recognizer:
        """Learn a new word, or more takes of a known one.

        Parameters
        ----------
        word
            What is said. For "_other_", the takes are sound that should not be taken for any word.
        takes
            One file or several, with one take in each.

        Returns
        -------
        Recognizer
            A new model. This one is unchanged.

        Raises
        ------
        EarmarkError
            If a file cannot be read, every take is silent, or the model is not one that can learn more.
        """
        paths = [takes] if isinstance(takes, str | PathLike) else takes
        with one_blas_thread:
            return self._edited(editing.added(self, self.recipe, [Take(Path(path), word) for path in paths]))

    def add_typed(self, say: str | Iterable[str], language: str) -> Recognizer:
        """Learn new words, or more of known ones, from eSpeak NG's synthetic voices.

        Parameters
        ----------
        say
            One word or phrase, or several.
        language
            A code such as "en" or "pt-br", or an English name.

        Returns
        -------
        Recognizer
            A new model. This one is unchanged.

        Raises
        ------
        EarmarkError
            If eSpeak NG is missing or cannot say a text, or the model is not one that can learn more.
        """
        with one_blas_thread:
            return self._edited(editing.typed(self, self.recipe, Phrases.to_learn(say, language)))

    def remove(self, word: str) -> Recognizer:
        """Forget a word.

        Parameters
        ----------
        word
            One of the model's words, but not its only one.

        Returns
        -------
        Recognizer
            A new model. This one is unchanged.
        """
        if not (rest := editing.removed(self, word)).words:
            raise EarmarkError(f"'{word}' is the model's only word, and a model needs one.")
        return self._edited(rest)

    def rename(self, old: str, new: str) -> Recognizer:
        """Give a word another name.

        Parameters
        ----------
        old
            One of the model's words.
        new
            A name that no other of its words has.

        Returns
        -------
        Recognizer
            A new model. This one is unchanged.
        """
        names = dict(zip(self.words, editing.renamed(self, old, new), strict=True))
        own = {names[word]: sensitivity for word, sensitivity in self.word_sensitivities.items()}
        return replace(self, words=tuple(names.values()), word_sensitivities=own, review=Review())

    def _edited(self, vocabulary: Vocabulary) -> Recognizer:
        """The estimate of the accuracy was for other words, and cannot be made again without their takes."""
        own = {word: sensitivity for word, sensitivity in self.word_sensitivities.items() if word in vocabulary.words}
        return replace(self, **vars(vocabulary), word_sensitivities=own, held_out=None, review=Review())

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as one file. It replaces nothing but a model, and a failure leaves that whole."""
        saving.save(path, self.to_bytes(), model_file.MODEL_FORMAT)

    def to_bytes(self) -> bytes:
        """What `save` writes."""
        return model_file.packed(self, self.recipe, self.held_out, self.sensitivity, self.word_sensitivities)


def as_sound(audio: str | PathLike[str] | ArrayLike, rate: float | None) -> Sound:
    return files.read(audio) if isinstance(audio, str | PathLike) else Sound.of(audio, _required(rate))


def _required(rate: float | None) -> float:
    if rate is None:
        raise EarmarkError("Samples need their rate in Hz, as in recognize(samples, 16000).")
    return rate


def load(path: str | PathLike[str], encoder: str | PathLike[str] | None = None) -> Recognizer:
    """Read a model that `Recognizer.save` or `earmark train` wrote, in this release or an earlier one.

    Parameters
    ----------
    path
        The model file.
    encoder
        A folder with the Whisper weights that a model of the pretrained recipe needs.

    Returns
    -------
    Recognizer
        The model.

    Raises
    ------
    EarmarkError
        If the file cannot be read, is damaged, or is from a later release.
    """
    return Recognizer(**model_file.read_fields(Path(path), None if encoder is None else str(encoder)))
