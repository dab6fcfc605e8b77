"""Signs that a recording went wrong."""

import numpy as np

from earmark.audio.sound import Sound, powers_over

CLIPPED, CUT_OFF = "is clipped: it was too loud for the microphone", "seems cut off: it starts or ends in mid-speech"
_FULL_SCALE = 0.985
_CLIPPED_SECONDS = 0.01
_EDGE_SHARE = 0.15  # of the loudest stretch's power


def faults_of(sound: Sound) -> list[str]:
    samples, stretch = sound.samples, int(sound.rate) // 50
    faults = []
    if (
        _FULL_SCALE <= samples.max() < 1.5
        and np.count_nonzero(abs(samples) >= _FULL_SCALE) > _CLIPPED_SECONDS * sound.rate
    ):
        faults.append(CLIPPED)
    if len(samples) > stretch:
        powers = powers_over(samples[len(samples) % stretch :], stretch)
        # Noise reaches both ends alike; a word that was cut reaches one.
        if abs(powers[0] - powers[-1]) > _EDGE_SHARE * powers.max():
            faults.append(CUT_OFF)
    return faults
