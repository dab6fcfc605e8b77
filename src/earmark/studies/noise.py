"""Test takes under added noise."""

import numpy as np

from earmark.audio.noise import with_noise
from earmark.audio.sound import Sound
from earmark.audio.spectrum import Bank
from earmark.progress import Progress
from earmark.speech.corpus import Take
from earmark.speech.corpus.sounds import map_takes
from earmark.speech.features.clip import Clip


def noisy_clips(
    takes: list[Take], bank: Bank, highest_rate: float, ratios_db: list[float], seed: int, progress: Progress
) -> list[tuple[Clip | None, ...]]:
    """For each signal-to-noise ratio, every take's clip."""

    def analyse(number: int, sound: Sound) -> list[Clip | None]:
        sounds = with_noise(sound, ratios_db, np.random.default_rng([seed, number]))
        return [Clip.of(noisy, bank, highest_rate) for noisy in sounds]

    return list(zip(*map_takes(analyse, takes, "Adding noise", progress), strict=True))
