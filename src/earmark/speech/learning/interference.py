"""Hearing test takes under added noise."""

import numpy as np

from earmark.audio.noise import with_noise
from earmark.progress import Progress, tracked_map
from earmark.speech.corpus import Take
from earmark.speech.recipe import Clip, Recipe


def noisy_clips(
    takes: list[Take], recipe: Recipe, ratios_db: list[float], seed: int, progress: Progress
) -> list[tuple[Clip | None, ...]]:
    """For each signal-to-noise ratio, every take's clip."""

    def hear(number: int) -> list[Clip | None]:
        sounds = with_noise(takes[number].read(), ratios_db, np.random.default_rng([seed, number]))
        return [recipe.analyse(sound) for sound in sounds]

    return list(zip(*tracked_map(hear, range(len(takes)), "Adding noise", progress), strict=True))
