"""A network as data: a list of layers that convolve along time and frequency, and the code that runs it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from earmark.arrays import Ints, Singles
from earmark.compiler import kernel
from earmark.speech.features.matrix import Matrix
from earmark.speech.stored import Stored
from earmark.traceable import primitive

type History = tuple[Singles, ...]  # the latest inputs of each layer
_MOST_LAYERS, _WIDEST_REACH = 24, 64


@kernel
def _gather(values: Singles, taps: Ints, patches: Singles) -> None:
    """Fill `patches`, which is (frames, places, taps, channels). Beyond the first and last place are zeros."""
    frames, places, _, channels = patches.shape
    for t in range(frames):
        for place in range(places):
            for tap in range(len(taps)):
                patch, where = patches[t, place, tap], place + taps[tap, 1]
                source = values[t + taps[tap, 0], min(max(where, 0), places - 1) * channels :]
                for c in range(channels):
                    patch[c] = source[c] if 0 <= where < places else 0


@kernel
def _activate(sums: Singles, biases: Singles, least: float) -> None:
    for row in range(len(sums)):
        for j in range(len(biases)):
            sums[row, j] = max(sums[row, j] + biases[j], np.float32(least))


@primitive
def activated(sums: Singles, biases: Singles, rectified: bool) -> Singles:
    """It may overwrite the `sums`."""
    _activate(sums, biases, 0.0 if rectified else -math.inf)
    return sums


@dataclass(frozen=True, eq=False)
class Layer:
    """Views each frame as `places` along frequency, and reads it at the offsets `times` and `across`.

    The result may be rectified, then multiplied by `mixing`, and then added to the input if the layer is `residual`.
    """

    places: int
    times: Sequence[int]
    across: Sequence[int]
    weights: Matrix
    biases: Singles
    rectified: bool = True
    residual: bool = False
    mixing: Matrix | None = None

    @cached_property
    def taps(self) -> Ints:
        """Pairs of offsets: from the first frame that is read, and from the place."""
        return np.array([(time - self.times[0], place) for time in self.times for place in self.across])

    @cached_property
    def span(self) -> int:
        return self.times[-1] - self.times[0]

    @property
    def inputs(self) -> int:
        return len(self.weights.codes) * self.places // (len(self.times) * len(self.across))

    @property
    def outputs(self) -> int:
        return self.places * len(self.biases)

    def __call__(self, values: Singles) -> Singles:
        """From (`span` + frames, `inputs`) to (frames, `outputs`)."""
        sums = activated(self.weights(self.patches(values)), self.biases, self.rectified)
        sums = (self.mixing(sums) if self.mixing else sums).reshape(-1, self.outputs)
        return sums + values[-self.times[0] : -self.times[-1] or None] if self.residual else sums

    @primitive
    def patches(self, values: Singles) -> Singles:
        """For each frame and place, a row of all that it reads."""
        shape = len(values) - self.span, self.places, len(self.taps), values.shape[1] // self.places
        _gather(values, self.taps, patches := np.empty(shape, np.float32))
        return patches.reshape(-1, len(self.weights.codes))

    def stored(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)} | {
            "weights": self.weights.stored(),
            "mixing": self.mixing and self.mixing.stored(),
        }

    @staticmethod
    def restore(stored: Stored, inputs: int) -> Layer:
        places, times, across = stored.whole("places", 1, inputs), stored["times"], stored["across"]
        for offsets in times, across:
            if [int(each) for each in sorted(set(offsets))] != offsets or not offsets[0] <= 0 <= offsets[-1]:
                raise ValueError("a layer's offsets must rise past zero")
        if inputs % places or across[0] != -across[-1] or max(times[-1] - times[0], across[-1]) > _WIDEST_REACH:
            raise ValueError("a layer has an impossible shape")
        biases = stored.numbers("biases", (None,))
        weights = Matrix.restore(stored.part("weights"), len(times) * len(across) * inputs // places, len(biases))
        mixing = Matrix.restore(stored.part("mixing"), len(biases), len(biases)) if stored["mixing"] else None
        if stored["residual"] and places * len(biases) != inputs:
            raise ValueError("a residual layer must keep its width")
        flags = bool(stored["rectified"]), bool(stored["residual"])
        return Layer(places, list(map(int, times)), list(map(int, across)), weights, biases, *flags, mixing)


@dataclass(frozen=True, eq=False)
class Network:
    layers: Sequence[Layer]

    @property
    def delay(self) -> int:
        """How many frames ahead an output depends on, and so how far a stream's output lags."""
        return sum(layer.times[-1] for layer in self.layers)

    @property
    def outputs(self) -> int:
        return self.layers[-1].outputs

    def __call__(self, values: Singles) -> Singles:
        """An output for each frame of a whole clip, beyond which every layer sees zeros."""
        for layer in self.layers:
            zeros = np.zeros((layer.span, layer.inputs), np.float32)
            values = layer(np.concatenate([zeros[: -layer.times[0]], values, zeros[: layer.times[-1]]]))
        return values

    def start(self) -> History:
        return tuple(np.zeros((layer.span, layer.inputs), np.float32) for layer in self.layers)

    def step(self, history: History, values: Singles) -> tuple[History, Singles]:
        """As many outputs as frames, each `delay` frames late."""
        later = []
        for layer, earlier in zip(self.layers, history, strict=True):
            values = np.concatenate([earlier, values]) if len(earlier) else values
            later.append(values[len(values) - len(earlier) :])
            values = layer(values)
        return tuple(later), values

    def stored(self) -> list[dict[str, Any]]:
        return [layer.stored() for layer in self.layers]

    @staticmethod
    def restore(stored: Sequence[Stored], inputs: int) -> Network:
        if not 0 < len(stored) <= _MOST_LAYERS:
            raise ValueError(f"a network has from 1 to {_MOST_LAYERS} layers")
        layers: list[Layer] = []
        for each in stored:
            layers.append(Layer.restore(each, layers[-1].outputs if layers else inputs))
        return Network(layers)
