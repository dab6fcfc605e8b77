"""The discrete recipe's features for a stream, in which no clip has been cut out."""

from typing import Any

import numpy as np

from earmark.arrays import Singles
from earmark.speech.features.cepstra import CEPSTRAL_BANK, FEATURES
from earmark.speech.features.clip import Clip
from earmark.speech.features.encoder import Encoder

CEPSTRA, IS_SPEECH, POWERS = slice(FEATURES), FEATURES, slice(FEATURES + 1, None)  # the columns of a frame
_ABOVE_BACKGROUND = 2.5  # times the power of a window's quietest frames


class CepstralEncoder(Encoder):
    bank, stride, block, behind, delay = CEPSTRAL_BANK, 1, 15, 40, 30
    width = FEATURES + 1 + len(CEPSTRAL_BANK.centres_hz)

    def encode(self, powers: Singles) -> Singles:
        frames = np.zeros((len(powers), self.width), np.float32)
        frames[:, POWERS], levels = powers, powers.sum(axis=1)
        live = np.flatnonzero(levels)  # beside the silence before a stream, any hiss would seem speech
        if len(live) and (clip := Clip.of_powers(powers[live[0] : live[-1] + 1])):
            spoken = slice(live[0] + clip.spoken.start, live[0] + clip.spoken.stop)
            frames[spoken, CEPSTRA] = clip.cepstra
            frames[spoken, IS_SPEECH] = levels[spoken] >= _ABOVE_BACKGROUND * np.sort(levels[live])[len(live) // 20]
        return frames

    def stored(self) -> dict[str, Any]:
        return {"kind": "cepstra"}
