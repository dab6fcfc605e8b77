"""The standard recipe's network, and how it is trained."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from earmark.arrays import Array, Bools, Singles
from earmark.audio.sound import Sound
from earmark.hmm.sequences import bounds_of, spans
from earmark.progress import Progress
from earmark.speech import stored
from earmark.speech.network import loss
from earmark.speech.network.examples import Example, Examples
from earmark.speech.network.layers import Layer, Network
from earmark.speech.network.scorer import FrameScorer, network_arrays, restore_network
from earmark.speech.network.training import Trainer
from earmark.speech.recipe import Clip, Lesson, Pace, Recipe, check_effort, whole_clip
from earmark.speech.recipes.standard import features
from earmark.speech.recipes.standard.features import BANDS, BANK, CHANNELS, network_input

_NEIGHBOURS, _ONLY = (-1, 0, 1), (0,)
NETWORK = Network(
    BANDS // 2 * CHANNELS,
    (
        Layer(32, _NEIGHBOURS, _NEIGHBOURS, 16),
        Layer(16, (-1, 1), _NEIGHBOURS, 32),
        Layer(8, _ONLY, _NEIGHBOURS, 32),
        Layer(1, _ONLY, _ONLY, 128),
        Layer(1, _NEIGHBOURS, _ONLY, 128, residual=True),
        Layer(1, (-3, 0, 2), _ONLY, 128, residual=True),
        Layer(1, (-6, 0, 3), _ONLY, 128, residual=True),
        Layer(1, (-14, -7, 0), _ONLY, 128, residual=True),
    ),
)
BEHIND, AHEAD = NETWORK.reach[0] + features.BEHIND // 2, NETWORK.reach[1] + features.AHEAD // 2
_BLOCK = 1000  # frames scored at once
_HIDDEN_PLACES, _HIDDEN_FRAMES = 9, 6  # at most, in each example


@dataclass(frozen=True, eq=False)
class StandardScorer(FrameScorer):
    """`bands` is how many of the bands the training takes had sound in: fewer than all, for telephone speech."""

    weights: Sequence[Singles]
    bands: int

    bank = BANK
    pace = Pace(2, BEHIND, AHEAD, 4, is_exact=True)
    voices = 0.9, 1.11

    def frame_scores(self, powers: Singles) -> Singles:
        parts = []
        for span in spans(len(powers) // 2, _BLOCK):
            first = max(span.start - BEHIND, 0)
            values = network_input(powers[2 * first : 2 * (span.stop + AHEAD)], self.bands)
            parts.append(NETWORK.forward(self.weights, values)[span.start - first : span.stop - first])
        return loss.frame_scores(np.concatenate(parts))

    def arrays(self) -> dict[str, Array]:
        return network_arrays(self.lexicon, self.weights) | {"bands": np.array([self.bands], np.int16)}


@dataclass(frozen=True)
class StandardRecipe(Recipe):
    """`effort` multiplies the training time."""

    name = "standard"
    effort: float = 1.0

    def __post_init__(self) -> None:
        check_effort(self.effort)

    def analyse(self, sound: Sound) -> Clip | None:
        return whole_clip(sound, BANK)

    def fit(self, lesson: Lesson, held_out: Bools, progress: Progress) -> tuple[StandardScorer, StandardScorer]:
        progress("Aligning", 0, 1)
        # Few takes need a lot of invented variety; many have their own, and too much would blur short words.
        drift = max(1.5 * (max(len(lesson.clips) / lesson.word_count, 3) / 3) ** -0.25, 0.4)
        examples = Examples.of(lesson, BANK, drift, np.random.default_rng(self.seed))
        bands = int((BANK.centres_hz < 0.95 * lesson.rate / 2).sum())

        def inputs(batch: Sequence[Example], rng: np.random.Generator) -> Singles:
            return _masked_input(batch, bands, rng)

        # The held-out takes make up for lost time.
        late = [examples.draw, examples.draw, examples.select(held_out).draw][: 2 + held_out.any()]
        steps = max(round(self.effort * _steps_for(lesson)), 2)
        runs = Trainer(NETWORK, examples.lexicon, inputs, self.seed).train(
            examples.select(~held_out).draw, late, steps, progress
        )
        # Through the saved form, so that a model answers the same before and after it is stored.
        final, trial = (
            self.restore(StandardScorer(examples.lexicon, run, bands).arrays(), lesson.word_count) for run in runs
        )
        return final, trial

    def restore(self, arrays: Mapping[str, Array], word_count: int) -> StandardScorer:
        return StandardScorer(
            *restore_network(NETWORK, arrays, word_count), int(stored.counts(arrays, "bands", 1, 1, BANDS)[0])
        )


def _steps_for(lesson: Lesson) -> float:
    """More takes repay more training, but far less than in proportion."""
    return float(np.clip(1300 * (len(lesson.clips) / 60) ** 0.4, 400, 12_000))


def _masked_input(batch: Sequence[Example], bands: int, rng: np.random.Generator) -> Singles:
    """Most examples are heard alone and some straight after another. Each has a few bands and frames hidden."""
    bounds = bounds_of([len(example.columns) for example in batch])
    alone = bounds[np.concatenate([[True], rng.random(len(batch) - 1) < 0.7, [True]])]
    values = network_input(np.concatenate([example.frames for example in batch]), bands, 2 * alone)
    for own, (low, tall, start, long) in zip(
        np.split(values, bounds[1:-1]), rng.random((len(batch), 4)).tolist(), strict=True
    ):
        own[:, int(low * own.shape[1]) :][:, : int(tall * _HIDDEN_PLACES)] = 0
        own[int(start * len(own)) :][: int(long * _HIDDEN_FRAMES)] = 0
    return values
