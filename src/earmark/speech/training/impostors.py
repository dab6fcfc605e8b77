"""Learning from sound that is not a word."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from earmark.arrays import Singles
from earmark.audio.sound import Sound
from earmark.audio.spectrum import FRAME_SECONDS
from earmark.parallel import ordered_map
from earmark.speech.acoustic.prototypes import Prototypes
from earmark.speech.decoding.listener import Listener
from earmark.speech.detection.detector import threshold_at
from earmark.speech.detection.vocabulary import Vocabulary
from earmark.speech.features.clip import Clip, EncodedClip

_SENSITIVITY = 0.95  # near misses count too, by their strength
_CONTEXT = 0.4  # seconds


def with_impostors(vocabulary: Vocabulary, sounds: Sequence[Sound]) -> Vocabulary:
    """Whatever the listener takes for a word in `sounds` becomes a rival of that word, if it has prototypes."""
    if not isinstance(model := vocabulary.acoustic, Prototypes):
        return vocabulary
    encoder, thresholds = model.encoder, np.full(len(vocabulary.words), threshold_at(_SENSITIVITY))

    def find(sound: Sound) -> list[tuple[int, Singles, float]]:
        found, powers = [], encoder.bank.powers(sound.at_rate())
        for event in Listener(vocabulary, thresholds, sound.rate).events([sound.samples]):
            first, stop = (round(time / FRAME_SECONDS) for time in (event.start - _CONTEXT, event.end + _CONTEXT))
            frames = EncodedClip.of(Clip(powers[max(first, 0) : stop], slice(None)), encoder).frames
            found.append((vocabulary.words.index(event.word), frames, event.strength))
        return found

    return replace(vocabulary, acoustic=model.with_impostors(chain.from_iterable(ordered_map(find, sounds))))
