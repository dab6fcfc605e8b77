"""Test takes under added noise."""

import numpy as np

from earmark.audio.noise import with_noise
from earmark.audio.spectrum import Bank
from earmark.progress import Progress, tracked_map
from earmark.speech.corpus import Take
from earmark.speech.features.clip import Clip


def noisy_clips(
    takes: list[Take], bank: Bank, highest_rate: float, ratios_db: list[float], seed: int, progress: Progress
) -> list[tuple[Clip | None, ...]]:
    """For each signal-to-noise ratio, every take's clip."""

    def analyse(number: int) -> list[Clip | None]:
        sounds = with_noise(takes[number].read(), ratios_db, np.random.default_rng([seed, number]))
        return [Clip.of(sound, bank, highest_rate) for sound in sounds]

    return list(zip(*tracked_map(analyse, range(len(takes)), "Adding noise", progress), strict=True))
