"""Convolutions across frequency and along time, with their gradients."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from earmark.arrays import Ints, Singles
from earmark.compiler import kernel


@dataclass(frozen=True, eq=False)
class Layer:
    """Views its input as `places` along frequency, and reads it at the offsets `times` and `across`."""

    places: int
    times: Sequence[int]
    across: Sequence[int]
    outputs: int
    residual: bool = False

    @cached_property
    def taps(self) -> Ints:
        return np.array(list(product(self.times, self.across)))


@kernel
def _exchange(values: Singles, taps: Ints, patches: Singles, backward: bool) -> None:
    """Copy each tap's values into `patches` or, `backward`, add the patches on to the values."""
    frames, places, channels = values.shape
    for t in range(frames):
        for place in range(places):
            for tap in range(len(taps)):
                when, where, patch = t + taps[tap, 0], place + taps[tap, 1], patches[t, place, tap]
                if not (0 <= when < frames and 0 <= where < places):
                    for c in range(channels):
                        patch[c] = 0
                    continue
                source = values[when, where]
                if backward:
                    for c in range(channels):
                        source[c] += patch[c]
                else:
                    for c in range(channels):
                        patch[c] = source[c]


@kernel
def _rectify(sums: Singles, biases: Singles) -> None:
    for row in range(len(sums)):
        for c in range(len(biases)):
            sums[row, c] = max(sums[row, c] + biases[c], np.float32(0))


@kernel
def _unrectify(active: Singles, slopes: Singles, bias_slopes: Singles) -> None:
    """Turn `active` into the slopes before the rectifier, and add those up."""
    for row in range(len(active)):
        for c in range(len(bias_slopes)):
            active[row, c] = slopes[row, c] if active[row, c] > 0 else np.float32(0)
            bias_slopes[c] += active[row, c]


Tape = list[tuple[Singles, Singles]]  # each layer's patches and activations


@dataclass(frozen=True)
class Network:
    """`inputs` numbers a frame pass through rectified `layers`, and then a linear one."""

    inputs: int
    layers: Sequence[Layer]

    @property
    def reach(self) -> tuple[int, int]:
        """How many frames behind and ahead an output depends on."""
        return -sum(min(layer.times) for layer in self.layers), sum(max(layer.times) for layer in self.layers)

    def shapes(self, columns: int) -> list[tuple[int, int]]:
        """Of the weights. The last row of each holds the biases."""
        found, width = [], self.inputs
        for layer in self.layers:
            found.append((len(layer.taps) * width // layer.places + 1, layer.outputs))
            width = layer.places * layer.outputs
        return [*found, (width + 1, columns)]

    def initial_weights(self, columns: int, rng: np.random.Generator) -> list[Singles]:
        gains, weights = [0.5 if layer.residual else 1.4 for layer in self.layers] + [0.1], []
        for shape, gain in zip(self.shapes(columns), gains, strict=True):
            weights.append(rng.standard_normal(shape, np.float32) * (gain / shape[0] ** 0.5))
            weights[-1][-1] = 0
        return weights

    def forward(self, weights: Sequence[Singles], values: Singles, tape: Tape | None = None) -> Singles:
        """(frames, columns) of logits."""
        frames = len(values)
        for layer, matrix in zip(self.layers, weights, strict=False):
            values = values.reshape(frames, layer.places, -1)
            patches = np.empty((frames, layer.places, len(layer.taps), values.shape[2]), np.float32)
            _exchange(values, layer.taps, patches, False)
            _rectify(active := patches.reshape(frames * layer.places, -1) @ matrix[:-1], matrix[-1])
            values = values.reshape(active.shape) + active if layer.residual else active
            if tape is not None:
                tape.append((patches, active))
        if tape is not None:
            tape.append((values, values))
        return np.asarray(values @ weights[-1][:-1] + weights[-1][-1])

    def backward(self, weights: Sequence[Singles], tape: Tape, slopes: Singles) -> list[Singles]:
        """The loss's gradient for each of the weights, from its `slopes` at the logits. This uses the tape up."""
        gradients = [np.vstack([tape.pop()[0].T @ slopes, slopes.sum(axis=0)])]
        slopes = slopes @ weights[-1][:-1].T
        for layer, matrix in zip(self.layers[::-1], weights[-2::-1], strict=True):
            (patches, active), gradient = tape.pop(), np.zeros_like(matrix)
            _unrectify(active, slopes.reshape(active.shape), gradient[-1])
            flat = patches.reshape(len(active), -1)
            np.matmul(flat.T, active, out=gradient[:-1])
            gradients.append(gradient)
            if tape:
                np.matmul(active, matrix[:-1].T, out=flat)
                shape = len(patches), layer.places, patches.shape[3]
                slopes = slopes.reshape(shape) if layer.residual else np.zeros(shape, np.float32)
                _exchange(slopes, layer.taps, patches, True)
        return gradients[::-1]
