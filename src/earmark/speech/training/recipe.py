"""What every recipe provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Self

from earmark.arrays import Bools
from earmark.audio.spectrum import Bank
from earmark.errors import EarmarkError
from earmark.progress import Progress
from earmark.speech.acoustic.model import AcousticModel
from earmark.speech.corpus import Corpus
from earmark.speech.detection.detector import Detector
from earmark.speech.detection.evidence import Evidence
from earmark.speech.training.reading import read_training_set
from earmark.speech.training.training_set import TrainingSet


@dataclass(frozen=True)
class Recipe(ABC):
    """A way to learn words. A subclass's fields are its options, and are saved with the model."""

    name: ClassVar[str]
    bank: ClassVar[Bank]
    context: ClassVar[float] = 0  # seconds on each side of a word in a transcript that its features depend on
    seed: int = 0

    def for_training(self, progress: Progress) -> Self:
        """Check, before any long work, that training can go ahead, and settle what the options leave open."""
        return self

    def shareable_options(self) -> dict[str, Any]:
        return asdict(self)

    def read(self, corpus: Corpus, progress: Progress) -> TrainingSet:
        if not (takes := read_training_set(corpus, self.bank, progress, self.context)).words:
            raise EarmarkError("The corpus holds noise or other speech, but no takes of words.")
        return takes

    @abstractmethod
    def fit(self, takes: TrainingSet, held_out: Sequence[Bools], progress: Progress) -> list[AcousticModel]:
        """A model of every take and then, for each of the masks `held_out`, one without those takes."""

    @abstractmethod
    def detector(self, held_out: Sequence[Evidence]) -> Detector:
        """For this recipe's models, given the evidence of takes that a model had not heard."""
