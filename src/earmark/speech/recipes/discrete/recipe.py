"""The recipe's options."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from earmark.arrays import Array, Bools
from earmark.audio.sound import Sound
from earmark.errors import EarmarkError
from earmark.progress import Progress, quietly, tracked_map
from earmark.speech.recipe import Clip, Lesson, Recipe
from earmark.speech.recipes.discrete import front_end
from earmark.speech.recipes.discrete.scorer import MOST_STATES, MOST_SYMBOLS, DiscreteScorer
from earmark.speech.recipes.discrete.training import Material
from earmark.speech.recipes.discrete.tuning import tuned

_TRIAL_TAKES = 32  # of each word
_FRAMES_PER_STATE = 3
_FEWEST_AUTO_STATES = 4


@dataclass(frozen=True)
class DiscreteRecipe(Recipe):
    """With `tune`, each word's states and symbols are chosen on held-out takes, for a file of at most `max_size`."""

    name = "discrete"
    strictness = 0.47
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

    def analyse(self, sound: Sound) -> Clip | None:
        return front_end.analyse(sound)

    def fit(self, lesson: Lesson, held_out: Bools, progress: Progress) -> tuple[DiscreteScorer, DiscreteScorer]:
        # The trial is there to be quick: it is not tuned, and more takes than these would change it little.
        kept = np.flatnonzero(~held_out)
        for word in np.flatnonzero(np.bincount(lesson.labels[kept]) > _TRIAL_TAKES):
            own = np.random.default_rng(self.seed).permutation(kept[lesson.labels[kept] == word])
            kept = np.setdiff1d(kept, own[_TRIAL_TAKES:])
        rest = lesson.select(np.isin(np.arange(len(held_out)), kept))
        if self.tune:
            return self.train(lesson, progress), DiscreteRecipe(self.seed).train(rest)
        final, trial = tracked_map(self.train, [lesson, rest], "Training", progress)
        return final, trial

    def train(self, lesson: Lesson, progress: Progress = quietly) -> DiscreteScorer:
        if self.tune:
            return tuned(lesson, self.max_size, self.seed, progress)
        states = [self._states_for(lesson, word) for word in range(lesson.word_count)]
        return DiscreteScorer(Material.of(lesson, max(states)).train(states, self.symbols, self.seed))

    def restore(self, arrays: Mapping[str, Array], word_count: int) -> DiscreteScorer:
        return DiscreteScorer.restore(arrays, word_count)

    def _states_for(self, lesson: Lesson, word: int) -> int:
        if self.states != "auto":
            return self.states
        length = np.median([len(clip.frames) for clip in lesson.takes_of(word)])
        return int(np.clip(round(length / _FRAMES_PER_STATE), _FEWEST_AUTO_STATES, MOST_STATES))
