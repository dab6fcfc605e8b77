"""The recipes that enrol words on a pretrained encoder."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from earmark.arrays import Bools, Singles
from earmark.audio.sound import RATE, Sound
from earmark.errors import EarmarkError
from earmark.progress import Progress, tracked_map
from earmark.speech.acoustic.model import AcousticModel
from earmark.speech.acoustic.prototypes import Prototypes
from earmark.speech.acoustic.word_statistics import WordStatistics
from earmark.speech.detection.detector import Detector, shipped_detector
from earmark.speech.detection.evidence import Evidence
from earmark.speech.detection.vocabulary import Vocabulary
from earmark.speech.features import whisper_weights
from earmark.speech.features.clip import Clip
from earmark.speech.features.encoder import Encoder
from earmark.speech.features.mel import WHISPER_BANK
from earmark.speech.features.tdnn import shipped_encoder
from earmark.speech.summaries import TrainedOn
from earmark.speech.training.enrolment import COPIES, Enrolment, total
from earmark.speech.training.joint_encoder import fit_joint_encoder
from earmark.speech.training.recipe import Recipe
from earmark.speech.training.training_set import TrainingSet


@dataclass(frozen=True)
class StandardRecipe(Recipe):
    """`effort` multiplies the number of distorted copies of each word."""

    name = "standard"
    bank = WHISPER_BANK
    context = 0.6
    effort: float = 1.0

    def __post_init__(self) -> None:
        if not (isinstance(self.effort, int | float) and 0.01 <= self.effort <= 100):
            raise EarmarkError(f"effort must be from 0.01 to 100, not {self.effort!r}.")

    def encoder_for(self, takes: TrainingSet, progress: Progress) -> Encoder:
        return shipped_encoder()

    def enrolment(self, encoder: Encoder, clips: Sequence[Clip], noise: Sequence[Sound]) -> Enrolment:
        return Enrolment.of(encoder, clips, noise, max(round(COPIES * self.effort), 1), self.seed)

    def fit(self, takes: TrainingSet, held_out: Sequence[Bools], progress: Progress) -> list[AcousticModel]:
        """Statistics add, so every model comes from one pass over the takes."""
        encoder = self.encoder_for(takes, progress)
        enrolment = self.enrolment(encoder, takes.clips, takes.noise)
        kept = [np.ones(len(takes.clips), bool), *(~mask for mask in held_out)]

        def enrol(word: int) -> list[tuple[WordStatistics, Singles]]:
            contributions = enrolment.word(takes.clips_of(word))
            return [total(list(compress(contributions, mask[takes.labels == word]))) for mask in kept]

        words = [list[WordStatistics]() for _ in kept]
        scatters = np.zeros((len(kept), encoder.width - 2, encoder.width - 2), np.float32)
        for totals in tracked_map(enrol, range(len(takes.words)), "Enrolling", progress):
            for model, (statistics, scatter) in enumerate(totals):
                words[model].append(statistics)
                scatters[model] += scatter
        return [Prototypes(encoder, *each) for each in zip(words, scatters, strict=True)]

    def without_words(self, progress: Progress) -> Vocabulary:
        """For words that are all typed to be added to."""
        encoder = self.encoder_for(TrainingSet((), ()), progress)
        model = Prototypes(encoder, [], np.zeros((encoder.width - 2, encoder.width - 2), np.float32))
        return Vocabulary((), model, self.detector(()), TrainedOn([], 0, 0, RATE, []))

    def detector(self, held_out: Sequence[Evidence]) -> Detector:
        return shipped_detector()


@dataclass(frozen=True)
class PretrainedRecipe(StandardRecipe):
    """Joins Whisper to the encoder.

    `encoder` is a folder or a name on the hub. A model keeps only such a name, as `trained_with`.
    """

    name = "pretrained"
    encoder: str | None = None
    trained_with: str = whisper_weights.DEFAULT

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.trained_with and not whisper_weights.is_hub_name(self.trained_with):
            raise EarmarkError(f"{self.trained_with!r} is not one of OpenAI's Whisper models.")

    def for_training(self, progress: Progress) -> PretrainedRecipe:
        source = whisper_weights.chosen_source(self.encoder and str(self.encoder), self.trained_with)
        whisper_weights.load_whisper(source, progress)
        return replace(self, encoder=source, trained_with=source if whisper_weights.is_hub_name(source) else "")

    def shareable_options(self) -> dict[str, Any]:
        return super().shareable_options() | {"encoder": None}

    def encoder_for(self, takes: TrainingSet, progress: Progress) -> Encoder:
        return fit_joint_encoder(self.trained_with, str(self.encoder), takes.clips, self.seed, progress)
