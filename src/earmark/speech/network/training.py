"""The training loop."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from earmark.arrays import Singles
from earmark.hmm.sequences import bounds_of
from earmark.parallel import ordered_map, taking_turns
from earmark.progress import Progress
from earmark.speech.lexicon import Lexicon
from earmark.speech.network import loss
from earmark.speech.network.examples import Example
from earmark.speech.network.layers import Network, Tape
from earmark.speech.network.optimiser import Optimiser

_SHARDS, _SHARD = 2, 12  # examples in a step; fixed, so that the model does not depend on the number of threads
_WARM_UP = 30  # steps
_TRIAL_SHARE = 0.6  # of the steps come before the held-out takes join in

Source = Callable[[np.random.Generator], Example]


@dataclass(frozen=True)
class Trainer:
    """`inputs` turns a batch of examples into the network's input."""

    network: Network
    lexicon: Lexicon
    inputs: Callable[[Sequence[Example], np.random.Generator], Singles]
    seed: int

    def train(
        self, early: Source, late: Sequence[Source], steps: int, progress: Progress
    ) -> tuple[list[Singles], list[Singles]]:
        """The final weights, and those from when only `early` had been heard. One run serves for both."""
        optimiser = Optimiser(self.network.initial_weights(self.lexicon.width, np.random.default_rng(self.seed)))
        sources: Sequence[Source] = [early]
        for step in range(steps):
            if step == int(_TRIAL_SHARE * steps):
                trial, sources = [matrix.copy() for matrix in optimiser.average], late
            gradients = list(ordered_map(partial(self._gradient, optimiser.weights, sources, step), range(_SHARDS)))
            optimiser.step(gradients, min((step + 1) / _WARM_UP, 1 - step / steps))
            progress("Training", step + 1, steps)
        return optimiser.weights, trial

    def _gradient(self, weights: list[Singles], sources: Sequence[Source], step: int, shard: int) -> list[Singles]:
        rng, tape = np.random.default_rng([self.seed, step, shard]), Tape()
        with taking_turns:
            batch = [sources[number % len(sources)](rng) for number in range(_SHARD)]
            inputs = self.inputs(batch, rng)
        logits = self.network.forward(weights, inputs, tape)
        with taking_turns:
            bounds, words = bounds_of([len(each.columns) for each in batch]), np.array([each.word for each in batch])
            slopes = loss.frame_slopes(logits, np.concatenate([each.columns for each in batch]))
            slopes += loss.word_slopes(self.lexicon, logits, bounds, words)
        return self.network.backward(weights, tape, slopes)
