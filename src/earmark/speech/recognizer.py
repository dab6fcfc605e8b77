"""A trained model, and its answers."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from itertools import chain
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from earmark.archive import Format, replace_file
from earmark.audio import files
from earmark.audio.sound import RATE, Sound
from earmark.audio.stream import PowerStream
from earmark.errors import EarmarkError
from earmark.hmm.sequences import spans
from earmark.parallel import Item, Result, one_blas_thread, ordered_map
from earmark.speech import stored
from earmark.speech.corpus import Take
from earmark.speech.decoding.listener import Listener
from earmark.speech.decoding.transcription import Transcriber, Transcript
from earmark.speech.limits import MOST_MODEL_BYTES
from earmark.speech.recipe import Clip, Recipe, Scorer
from earmark.speech.recipes import make_recipe
from earmark.speech.rejection.calibration import USUAL_SENSITIVITY, Calibration
from earmark.speech.rejection.evidence import Evidence
from earmark.speech.rejection.norms import Norms
from earmark.speech.summaries import HeldOut, Review, TrainedOn

MODEL_FORMAT = Format("earmark model", 2, MOST_MODEL_BYTES)
_BATCH = 80  # files that are read and then scored in one call, at most


@dataclass(frozen=True)
class Recognition:
    """`best` is the top word, and `word` is the same unless the clip is rejected. Silence has neither.

    `confidence` is the chance that `best` is right. `strength` is how well it fits, where 1 is as well as a
    typical training take. `scores` maps every word to its log score, best first.
    `margin` is the best score less the second best.
    """

    word: str | None
    best: str | None
    margin: float | None
    confidence: float | None
    scores: dict[str, float]
    strength: float | None = None


@dataclass(frozen=True, eq=False)
class Recognizer:
    """What `earmark.train` and `earmark.load` return. Threads may share one."""

    words: tuple[str, ...]
    recipe: Recipe
    scorer: Scorer
    calibration: Calibration
    trained_on: TrainedOn
    held_out: HeldOut | None = None
    review: Review = field(default_factory=Review)
    sensitivity: float = USUAL_SENSITIVITY

    def __repr__(self) -> str:
        return f"<{self.recipe.name} Recognizer of {', '.join(self.words)}>"

    def with_sensitivity(self, sensitivity: float) -> "Recognizer":
        """Above 0.5, fewer words are missed and more of other sounds are taken for words."""
        if not 0 <= sensitivity <= 1:
            raise EarmarkError(f"The sensitivity must be from 0 to 1, not {sensitivity}.")
        return replace(self, sensitivity=sensitivity)

    @property
    def threshold(self) -> float:
        """The strength from which a word is accepted."""
        return self.calibration.threshold_at(self.sensitivity)

    def recognize(self, audio: str | PathLike[str] | ArrayLike, rate: float | None = None) -> Recognition:
        """Recognise the word in a file, or in samples at `rate` Hz: (frames,) or (frames, channels)."""
        with one_blas_thread:
            return self.answers([self.analyse(as_sound(audio, rate))])[0]

    def recognize_files(self, paths: Sequence[str | PathLike[str] | Take]) -> Iterator[Recognition | EarmarkError]:
        """Recognise many files on all cores, in order. A bad file yields its error and does not stop the rest."""

        def analyse(path: str | PathLike[str] | Take) -> Clip | None:
            return self.analyse(path.read() if isinstance(path, Take) else files.read(path))

        def recognize(batch: slice) -> list[Recognition | EarmarkError]:
            heard = [_or_error(analyse, path) for path in paths[batch]]
            answers = iter(self.answers([clip for clip in heard if not isinstance(clip, EarmarkError)]))
            return [clip if isinstance(clip, EarmarkError) else next(answers) for clip in heard]

        self.scorer.prepare()
        return chain.from_iterable(ordered_map(recognize, spans(len(paths), min(self.scorer.batch, _BATCH))))

    def transcribe(
        self, audio: str | PathLike[str] | ArrayLike, rate: float | None = None, grammar: str | None = None
    ) -> Transcript:
        """The string of words in a file or in samples, within a `grammar` if one is given."""
        with one_blas_thread:
            if isinstance(audio, str | PathLike):
                return self.transcriber(grammar).transcribe_file(audio)
            sound = as_sound(audio, rate)
            return self.transcriber(grammar).transcribe([sound.samples], sound.rate)

    def transcribe_files(
        self, paths: Sequence[str | PathLike[str]], grammar: str | None = None
    ) -> Iterator[Transcript | EarmarkError]:
        """As `recognize_files`."""
        return ordered_map(partial(_or_error, self.transcriber(grammar).transcribe_file), paths)

    def transcriber(self, grammar: str | None = None) -> Transcriber:
        self.scorer.prepare()
        return Transcriber(self.words, self.scorer, self.trained_on.rate / 2, grammar)

    def listener(self, rate: float, grammar: str | None = None) -> Listener:
        """A new listener for one stream of samples at `rate` Hz."""
        self.scorer.prepare()
        front = PowerStream(self.scorer.bank, rate, self.trained_on.rate / 2)
        return Listener(self.words, self.scorer, self.calibration, self.threshold, front, grammar)

    def analyse(self, sound: Sound) -> Clip | None:
        """A model that learned from telephone speech hears no more than a telephone would."""
        rate = self.trained_on.rate
        return self.recipe.analyse(Sound(sound.at_rate(rate), rate) if rate < min(sound.rate, RATE) else sound)

    def answers(self, clips: Sequence[Clip | None]) -> list[Recognition]:
        """As `recognize`, for clips from `analyse`."""
        audible = [clip for clip in clips if clip is not None]
        answers = self._answers(Evidence.of(self.scorer, audible, self.calibration.norms)) if audible else iter(())
        return [Recognition(None, None, None, None, {}) if clip is None else next(answers) for clip in clips]

    def _answers(self, evidence: Evidence) -> Iterator[Recognition]:
        threshold, confidences = self.threshold, self.calibration.confidence(evidence).tolist()
        for scores, strength, confidence in zip(evidence.scores, evidence.strength.tolist(), confidences, strict=True):
            order = np.argsort(-scores, kind="stable").tolist()
            ranked = scores[order].tolist()
            best, margin = self.words[order[0]], ranked[0] - ranked[1] if len(order) > 1 else None
            by_word = {self.words[word]: score for word, score in zip(order, ranked, strict=True)}
            yield Recognition(best if strength >= threshold else None, best, margin, confidence, by_word, strength)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as one file. A failure leaves any model already there whole."""
        check_destination(Path(path))
        replace_file(Path(path), self.to_bytes())

    def to_bytes(self) -> bytes:
        """What `save` writes."""
        header = {
            "words": self.words,
            "recipe": self.recipe.name,
            "options": self.recipe.shareable_options(),
            "calibration": self.calibration.as_json(),
            "held_out": self.held_out and asdict(self.held_out),
            "trained_on": asdict(self.trained_on),
        }
        return MODEL_FORMAT.pack(header, self.scorer.arrays() | self.calibration.norms.arrays())


def _or_error(use: Callable[[Item], Result], item: Item) -> Result | EarmarkError:
    try:
        return use(item)
    except EarmarkError as error:
        return error


def as_sound(audio: str | PathLike[str] | ArrayLike, rate: float | None) -> Sound:
    if isinstance(audio, str | PathLike):
        return files.read(audio)
    if rate is None:
        raise EarmarkError("Samples need their rate in Hz, as in recognize(samples, 16000).")
    return Sound.of(audio, rate)


def check_destination(path: Path) -> None:
    """Refuse, before any long work, a place where a model cannot go or would destroy something else."""
    folder = next(parent for parent in path.absolute().parents or [path] if os.path.exists(parent))  # noqa: PTH110
    if os.path.isdir(path):  # noqa: PTH112
        raise EarmarkError(f"{path}: is a folder. Name a file, such as {path / 'words.earmark'}.")
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise EarmarkError(f"{path}: cannot be written ({folder} is not a folder that you may write to).")
    if os.path.exists(path) and path.suffix != ".earmark" and (path.stat().st_size or not path.is_file()):  # noqa: PTH110
        try:
            load(path)
        except EarmarkError:
            raise EarmarkError(
                f"{path}: exists and is not a model, so it is not replaced. Choose another name."
            ) from None


def load(path: str | PathLike[str], encoder: str | PathLike[str] | None = None) -> Recognizer:
    """Read a model that `Recognizer.save` or `earmark train` wrote.

    `encoder` is a folder with the weights that a model of the pretrained recipe needs.
    """
    with MODEL_FORMAT.open(Path(path)) as (header, arrays):
        words = stored.words(header["words"])
        try:
            folder = {"encoder": encoder and str(encoder)} if "encoder" in header["options"] else {}
            recipe = make_recipe(header["recipe"], header["options"] | folder)
        except EarmarkError as error:
            raise EarmarkError(f"{path}: needs a newer earmark, or is damaged. {error}") from error
        if header["version"] == 1:  # its only norms were the gains, and its header held them
            arrays["norms/gains"] = np.array(header["calibration"]["typical"])
        scorer = recipe.restore(arrays, len(words))
        calibration = Calibration.from_json(header["calibration"], Norms.restore(arrays, scorer))
        trained_on = TrainedOn.from_json(header["trained_on"], len(words))
        held_out = HeldOut.from_json(header["held_out"]) if header["held_out"] else None
        return Recognizer(words, recipe, scorer, calibration, trained_on, held_out)
