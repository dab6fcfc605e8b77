"""Fitting the projection of a Whisper model's frames, which may be any that the user has."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from earmark.arrays import Array
from earmark.audio import files
from earmark.progress import Progress, tracked_map
from earmark.speech.acoustic.vectors import speech_probability
from earmark.speech.augment.distortion import Distorter
from earmark.speech.features.clip import PADDING, Clip
from earmark.speech.features.matrix import Matrix
from earmark.speech.features.network import Layer, Network
from earmark.speech.features.projection import speech_directions
from earmark.speech.features.tdnn import shipped_encoder
from earmark.speech.features.whisper import JointEncoder, WhisperEncoder
from earmark.speech.features.whisper_weights import load_whisper

_DIMENSIONS = 96
_EXAMPLES, _FRAMES = 240, 128  # of mel powers
_DEMO = Path(__file__).parents[2] / "demo_corpus"


def fit_joint_encoder(name: str, source: str, clips: Sequence[Clip], seed: int, progress: Progress) -> JointEncoder:
    """The demo's synthetic words fill up a small corpus, which would otherwise make its own words the origin."""
    (transformer, digest), own, rng = load_whisper(source), shipped_encoder(), np.random.default_rng(seed)
    demo = sorted(_DEMO.glob("train/*/*_0.ogg"))[: max(_EXAMPLES // 4 - len(clips), 0)]
    chosen = [clips[number] for number in rng.permutation(len(clips))[:_EXAMPLES]]
    chosen += filter(None, (Clip.of(files.read(path), own.bank) for path in demo))
    distorter = Distorter.make(own.bank, [clip.powers[clip.spoken] for clip in chosen], [], _EXAMPLES // 4, rng)

    def example(number: int) -> tuple[Array, Array, Array]:
        clip, rng = chosen[number % len(chosen)], np.random.default_rng([seed, number])
        times = clip.spoken.start - rng.integers(2 * PADDING) + np.arange(float(_FRAMES))
        clean, other = (distorter.levelled(distorter.voice(clip.powers, times, rng)) for _ in range(2))
        is_speech = speech_probability(own.encode(clean))[:, 0].repeat(own.stride // 2) > 0.5
        return transformer.encode(clean), transformer.encode(distorter.room(other, rng)), is_speech

    clean, distorted, is_speech = map(
        np.array, zip(*tracked_map(example, range(_EXAMPLES), "Projecting", progress), strict=True)
    )
    projection = speech_directions(clean, distorted, is_speech, _DIMENSIONS).astype(np.float32)
    network = Network([Layer(1, [0], [0], Matrix.exact(projection[:-1]), projection[-1], rectified=False)])
    return JointEncoder(own, WhisperEncoder(name, source, digest, network))
