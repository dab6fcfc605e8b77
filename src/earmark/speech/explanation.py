"""Why a model gave the answer that it did."""

from dataclasses import dataclass

import numpy as np

from earmark.arrays import Singles
from earmark.audio.sound import Sound
from earmark.speech.recognizer import Recognition, Recognizer


@dataclass(frozen=True)
class Explanation:
    """`powers` is (frames, mel bands). `states` has the start and end, in seconds, of each state of `word`."""

    answer: Recognition
    powers: Singles
    word: str | None
    states: list[tuple[float, float]]


def explain(model: Recognizer, sound: Sound, word: str | None = None) -> Explanation:
    """Align the sound with `word`, or else with the top word."""
    clip, powers = model.analyse(sound), model.acoustic.encoder.bank.powers(sound.at_rate())
    answer = model.answers([clip])[0]
    if clip is None or not (word := word or answer.best):
        return Explanation(answer, powers, None, [])
    path, step = model.acoustic.align(clip, model.words.index(word)), model.acoustic.encoder.frame_seconds
    frames = [np.flatnonzero(path == state) for state in np.unique(path[path >= 0])]
    states = [(step * int(own[0]), step * int(own[-1] + 1)) for own in frames]
    return Explanation(answer, powers, word, states)
