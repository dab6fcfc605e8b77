"""From sound to 39 numbers a frame, for the spoken part of a clip."""

from collections.abc import Sequence

import numpy as np

from earmark.arrays import Singles
from earmark.audio import cepstra, endpoints, spectrum
from earmark.audio.sound import RATE, Sound
from earmark.hmm.sequences import Sequences
from earmark.parallel import taking_turns
from earmark.speech.recipe import Clip

FEATURES = 3 * cepstra.COEFFICIENTS
BANK = spectrum.Bank.of(30, 7600.0)
_FLOOR = 1e-4  # of the loudest frame: quiet rooms and digital silence then look alike
_MEAN_REMOVED = 0.6  # a word's mean cepstrum is partly the microphone and partly the word


def analyse(sound: Sound) -> Clip | None:
    powers = BANK.powers(sound.at_rate())
    with taking_turns:
        return spoken_clip(powers, sound.rate)


def spoken_clip(powers: Singles, rate: float = RATE) -> Clip | None:
    spoken, contrast = endpoints.find_speech(powers)
    if not spoken:
        return None
    return Clip(
        features_of(powers[spoken]), spoken.start * spectrum.FRAME_SECONDS, spoken.stop - spoken.start, contrast, rate
    )


def features_of(powers: Singles) -> Singles:
    coefficients = cepstra.mfcc(powers * (powers.shape[1] / powers.sum(axis=1).max()) + _FLOOR)
    coefficients[:, 1:] -= _MEAN_REMOVED / len(powers) * coefficients[:, 1:].sum(axis=0)
    return cepstra.with_differences(coefficients)


def at_least(clips: Sequence[Clip], length: int) -> Sequences:
    """The clips end to end. One shorter than `length` has frames repeated, so that it can cross a whole chain."""
    parts = [clip.frames for clip in clips]
    return Sequences.join([p if len(p) >= length else p[np.arange(length) * len(p) // length] for p in parts])
