"""A network as data: a list of layers that convolve along time and frequency, and the code that runs it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from earmark.arrays import Array, Singles
from earmark.compiler import kernel
from earmark.speech.stored import Stored

History: TypeAlias = tuple[Singles, ...]  # the latest inputs of each layer
_FEW_ROWS = 4  # up to here, BLAS takes longer to pack a matrix than to multiply by it
_MOST_LAYERS, _WIDEST_REACH = 24, 64


@kernel
def _add_product(rows: Singles, codes: Array, out: Singles) -> None:
    """Four inputs at a time, which must divide their number, so that `out` is read and written less often."""
    for i in range(0, len(codes), 4):
        first, second, third, fourth = codes[i], codes[i + 1], codes[i + 2], codes[i + 3]
        for row in range(len(rows)):
            a, b, c, d, sums = rows[row, i], rows[row, i + 1], rows[row, i + 2], rows[row, i + 3], out[row]
            for j in range(len(sums)):
                sums[j] += (a * first[j] + b * second[j]) + (c * third[j] + d * fourth[j])


@dataclass(frozen=True, eq=False)
class Matrix:
    """`codes` is (inputs, outputs), in eight bits or as floats, and `scales` has a factor for each output."""

    codes: Array
    scales: Singles

    @staticmethod
    def exact(weights: Array) -> "Matrix":
        return Matrix(np.ascontiguousarray(weights, np.float32), np.ones(weights.shape[1], np.float32))

    @staticmethod
    def quantised(weights: Array) -> "Matrix":
        scales = (abs(weights).max(axis=0, initial=1e-9) / 127).astype(np.float32)
        return Matrix(np.ascontiguousarray(np.rint(weights / scales), np.int8), scales)

    @cached_property
    def _weights(self) -> Singles:
        return np.asarray(self.codes * self.scales, np.float32)

    def __call__(self, rows: Singles) -> Singles:
        if len(rows) > _FEW_ROWS or len(self.codes) % 4:
            return rows @ self._weights
        _add_product(np.ascontiguousarray(rows), self.codes, out := np.zeros((len(rows), len(self.scales)), np.float32))
        return out * self.scales

    def stored(self) -> dict[str, Any]:
        return {"codes": self.codes, "scales": self.scales}

    @staticmethod
    def restore(stored: Stored, inputs: int, outputs: int | None) -> "Matrix":
        codes = stored.numbers("codes", (inputs, outputs), largest=1000)
        is_quantised = stored["codes"].dtype == np.int8
        scales = stored.numbers("scales", (codes.shape[1],), largest=1)
        return Matrix(np.ascontiguousarray(stored["codes"] if is_quantised else codes), scales)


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

    @property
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
        frames, first, side = len(values) - self.span, self.times[0], self.across[-1]
        image = values.reshape(len(values), self.places, -1)
        if side:
            edge = np.zeros((len(values), side, image.shape[2]), np.float32)
            image = np.concatenate([edge, image, edge], axis=1)
        taps = [
            image[time - first : time - first + frames, side + place : side + place + self.places]
            for time in self.times
            for place in self.across
        ]
        sums = self.weights(np.concatenate(taps, axis=2).reshape(frames * self.places, -1))
        sums += self.biases
        if self.rectified:
            np.maximum(sums, np.float32(0), out=sums)
        sums = (self.mixing(sums) if self.mixing else sums).reshape(frames, -1)
        return sums + values[-first : frames - first] if self.residual else sums

    def stored(self) -> dict[str, Any]:
        return vars(self) | {"weights": self.weights.stored(), "mixing": self.mixing and self.mixing.stored()}

    @staticmethod
    def restore(stored: Stored, inputs: int) -> "Layer":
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
            values = layer(np.pad(values, ((-layer.times[0], layer.times[-1]), (0, 0))))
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
    def restore(stored: Sequence[Stored], inputs: int) -> "Network":
        if not 0 < len(stored) <= _MOST_LAYERS:
            raise ValueError(f"a network has from 1 to {_MOST_LAYERS} layers")
        layers: list[Layer] = []
        for each in stored:
            layers.append(Layer.restore(each, layers[-1].outputs if layers else inputs))
        return Network(layers)
