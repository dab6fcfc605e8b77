"""The classic recipe: cepstra, a k-means codebook, and a left-to-right discrete HMM for each word."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from earmark.arrays import Bools
from earmark.errors import EarmarkError
from earmark.progress import Progress, quietly, tracked_map
from earmark.speech.acoustic.discrete.model import MOST_STATES, MOST_SYMBOLS, DiscreteModel
from earmark.speech.acoustic.model import AcousticModel, Typical
from earmark.speech.detection.detector import Detector
from earmark.speech.detection.evidence import Evidence
from earmark.speech.detection.linear import linear_detector
from earmark.speech.features.cepstra import CEPSTRAL_BANK
from earmark.speech.training.codebook import WordCepstra
from earmark.speech.training.recipe import Recipe
from earmark.speech.training.training_set import TrainingSet
from earmark.speech.training.tuning import tuned

_TRIAL_TAKES, _TYPICAL_TAKES = 32, 12  # of each word
_FRAMES_PER_STATE = 3
_FEWEST_AUTO_STATES = 4
_STRICTNESS = 0.47  # the share of a held-out take's usual gain that a word needs
_UNHEARD_GAIN = 0.7  # a held-out take's, as a share of a training take's, if none was held out
_LEAST_LEAD = 0.1  # as a share of the gain
_CONFIDENCE = -2.0, 7.0, 3.5


@dataclass(frozen=True)
class DiscreteRecipe(Recipe):
    """With `tune`, each word's states and symbols are chosen on held-out takes, for a file of at most `max_size`."""

    name = "discrete"
    bank = CEPSTRAL_BANK
    states: int | Literal["auto"] = 20
    symbols: int = 32
    tune: bool = False
    max_size: int | None = None

    def __post_init__(self) -> None:
        if self.states != "auto" and not (isinstance(self.states, int) and 1 <= self.states <= MOST_STATES):
            raise EarmarkError(f"states must be 'auto' or a whole number from 1 to {MOST_STATES}, not {self.states!r}.")
        if not (isinstance(self.symbols, int) and 2 <= self.symbols <= MOST_SYMBOLS):
            raise EarmarkError(f"symbols must be a whole number from 2 to {MOST_SYMBOLS}, not {self.symbols!r}.")
        if self.tune not in (True, False) or not (self.max_size is None or 0 < self.max_size < 1e12):
            raise EarmarkError("tune must be True or False, and max_size a number of bytes.")
        if self.max_size is not None and not self.tune:
            raise EarmarkError("max_size is a limit for tuning, so it needs tune.")
        if self.tune and (self.states, self.symbols) != (DiscreteRecipe.states, DiscreteRecipe.symbols):
            raise EarmarkError("Tuning chooses the states and symbols itself, so leave them out.")

    def fit(self, takes: TrainingSet, held_out: Sequence[Bools], progress: Progress) -> list[AcousticModel]:
        # The trials are there to be quick: they are not tuned, and more takes than these would change them little.
        trials = [_at_most(takes.select(~mask), _TRIAL_TAKES) for mask in held_out]
        if self.tune:
            return [self.train(takes, progress), *map(DiscreteRecipe(self.seed).train, trials)]
        return list(tracked_map(self.train, [takes, *trials], "Training", progress))

    def train(self, takes: TrainingSet, progress: Progress = quietly) -> DiscreteModel:
        if self.tune:
            words = tuned(takes, self.max_size, self.seed, progress)
        else:
            states = [self._states_for(takes, word) for word in range(len(takes.words))]
            words = WordCepstra.of(takes, max(states)).train(states, self.symbols, self.seed)
        model, some = (
            DiscreteModel(words, Typical(*np.ones((4, len(words)), np.float32))),
            _at_most(takes, _TYPICAL_TAKES),
        )
        measures = np.array(
            [(each.gain, each.lead, each.stop - each.start) for each in model.match(some.clips, some.labels)]
        )
        medians = np.array([np.median(measures[some.labels == word], axis=0) for word in range(len(words))], np.float32)
        gain, lead, frames = np.maximum(medians, 1).T
        return replace(
            model, typical=replace(model.typical, gain=gain, lead=np.maximum(lead, _LEAST_LEAD * gain), frames=frames)
        )

    def detector(self, held_out: Sequence[Evidence]) -> Detector:
        usual = np.clip(np.median([each.gain for each in held_out] or _UNHEARD_GAIN), _STRICTNESS, 1)
        return linear_detector(_STRICTNESS * float(usual), _CONFIDENCE)

    def _states_for(self, takes: TrainingSet, word: int) -> int:
        if self.states != "auto":
            return self.states
        length = np.median([len(clip.cepstra) for clip in takes.clips_of(word)])
        return int(np.clip(round(length / _FRAMES_PER_STATE), _FEWEST_AUTO_STATES, MOST_STATES))


def _at_most(takes: TrainingSet, count: int) -> TrainingSet:
    """Evenly spaced takes of each word."""
    sizes = np.bincount(takes.labels)[takes.labels]
    return takes.select(takes.take_numbers * count % sizes < count)
