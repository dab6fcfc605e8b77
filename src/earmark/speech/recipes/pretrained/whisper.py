"""Whisper's front end and encoder in NumPy. The encoder takes a clip as it is, not padded to 30 seconds."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from earmark.arrays import Array, Floats, Ints, Singles
from earmark.audio.sound import RATE
from earmark.audio.spectrum import FRAME, HOP, Bank, frame_count

BANDS = 80
_HEAD_WIDTH = 64
_PEAK, _DEPTH = 1.0, 7.0  # log10 of the power that a clip's loudest band is brought to, and how far below that is heard
_WINDOW = np.hanning(FRAME + 1)[:-1].astype(np.float32)


def _edges_hz() -> Floats:
    """Slaney's mel scale: linear up to 1 kHz, which is 15 mels, and logarithmic above."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2 / 1000) / step, BANDS + 2)
    return np.asarray(np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp((mels - 15) * step)))


@cache
def _filters() -> Singles:
    edges, bins = _edges_hz(), np.fft.rfftfreq(FRAME, 1 / RATE)
    triangles = [np.interp(bins, edges[band : band + 3], [0, 1, 0]) for band in range(BANDS)]
    return np.asarray(np.transpose(triangles) * 2 / (edges[2:] - edges[:-2]), np.float32)


def _powers(samples: Singles) -> Singles:
    if not frame_count(len(samples)):
        return np.empty((0, BANDS), np.float32)
    frames = sliding_window_view(samples, FRAME)[::HOP]
    spectra = scipy.fft.rfft((frames - frames.mean(axis=1, keepdims=True)) * _WINDOW)
    return np.asarray((spectra.real**2 + spectra.imag**2) @ _filters())


BANK = Bank(_edges_hz()[1:-1], _powers)


def _normalised(values: Singles) -> Singles:
    centred = values - values.mean(axis=1, keepdims=True)
    centred *= 1 / np.sqrt(np.einsum("ij,ij->i", centred, centred)[:, None] / values.shape[1] + np.float32(1e-5))
    return np.asarray(centred)


def _gelu(values: Singles) -> Singles:
    """In place, by the tanh approximation."""
    gate = values * values
    gate *= 0.0356774081
    gate += 0.7978845608
    gate *= values
    np.tanh(gate, out=gate)
    gate += 1
    values *= gate
    values *= 0.5
    return values


@dataclass(frozen=True, eq=False)
class _Affine:
    matrix: Singles
    bias: Singles

    def __call__(self, values: Singles) -> Singles:
        result = values @ self.matrix
        result += self.bias
        return result

    def after_norm(self, scale: Singles, shift: Singles) -> "_Affine":
        """Take in a layer norm's scale and shift."""
        return _Affine(scale[:, None] * self.matrix, shift @ self.matrix + self.bias)


@dataclass(frozen=True, eq=False)
class _Block:
    project: _Affine  # to queries, keys and values
    merge: _Affine
    widen: _Affine
    narrow: _Affine

    def __call__(self, values: Singles, bounds: Ints) -> Singles:
        projected, attended = self.project(_normalised(values)), np.empty_like(values)
        for start, stop in pairwise(bounds):
            queries, keys, contents = (
                projected[start:stop].reshape(stop - start, 3, -1, _HEAD_WIDTH).transpose(1, 2, 0, 3)
            )
            shares = keys @ queries.mT
            shares = np.exp((shares - shares.max(axis=1, keepdims=True)) * _HEAD_WIDTH**-0.5)
            shares /= shares.sum(axis=1, keepdims=True)
            attended[start:stop] = (shares.mT @ contents).transpose(1, 0, 2).reshape(stop - start, -1)
        values = values + self.merge(attended)
        return values + self.narrow(_gelu(self.widen(_normalised(values))))


@dataclass(frozen=True, eq=False)
class Encoder:
    convolutions: tuple[_Affine, _Affine]
    positions: Singles
    blocks: list[_Block]

    @staticmethod
    def of(tensors: Mapping[str, Array]) -> "Encoder":
        """From tensors named as in Hugging Face's checkpoints, less the prefix "model.encoder."."""

        def affine(*names: str) -> _Affine:
            matrices = [tensors[f"{name}.weight"].T.reshape(-1, len(tensors[f"{name}.weight"])) for name in names]
            biases = [tensors.get(f"{name}.bias", 0 * matrix[0]) for name, matrix in zip(names, matrices, strict=True)]
            return _Affine(np.ascontiguousarray(np.hstack(matrices)), np.concatenate(biases))

        def block(layer: str) -> _Block:
            first, second = (
                [tensors[f"{layer}.{norm}_layer_norm.{part}"] for part in ("weight", "bias")]
                for norm in ("self_attn", "final")
            )
            project = affine(*(f"{layer}.self_attn.{part}_proj" for part in "qkv")).after_norm(*first)
            widen = affine(f"{layer}.fc1").after_norm(*second)
            return _Block(project, affine(f"{layer}.self_attn.out_proj"), widen, affine(f"{layer}.fc2"))

        depth = sum(name.endswith(".fc1.weight") for name in tensors)
        blocks = [block(f"layers.{number}") for number in range(depth)]
        return Encoder((affine("conv1"), affine("conv2")), tensors["embed_positions.weight"], blocks)

    @property
    def width(self) -> int:
        return len(self.positions[0])

    def encode(self, clips: list[Singles]) -> Singles:
        """A row for every two frames of mel powers, of the clips end to end. Each is of even length, up to 30 s.

        A row joins the middle block's output, which keeps more of the sound, to the last one's.
        """
        parts = []
        for powers in clips:
            levels = np.log10(np.maximum(powers / (powers.max() + np.float32(1e-20)), np.float32(10**-_DEPTH)))
            parts.append((levels + (_PEAK + 4)) / 4)
        outputs = self.layers(parts)
        return np.hstack([outputs[(len(outputs) - 1) // 2], outputs[-1]])

    def layers(self, inputs: list[Singles]) -> list[Singles]:
        """Each block's output, normalised, for Whisper's own scaled log mel spectra."""
        for convolution, stride in zip(self.convolutions, (1, 2), strict=True):
            padded = [np.pad(part, ((1, 1), (0, 0))) for part in inputs]
            patches = [np.hstack([part[:-2:stride], part[1:-1:stride], part[2::stride]]) for part in padded]
            bounds = np.cumsum([0, *map(len, patches)])
            inputs = np.split(_gelu(convolution(np.concatenate(patches))), bounds[1:-1])
        values, outputs = np.concatenate([part + self.positions[: len(part)] for part in inputs]), []
        for block in self.blocks:
            outputs.append(_normalised(values := block(values, bounds)))
        return outputs
