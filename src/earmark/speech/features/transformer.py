"""Whisper's encoder in NumPy. It takes a clip as it is, not padded to 30 seconds."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from earmark.arrays import Array, Singles

_HEAD_WIDTH = 64
_PEAK, _DEPTH = 1.0, 7.0  # log10 of the power that a clip's loudest band is brought to, and how far below that is heard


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

    def after_norm(self, scale: Singles, shift: Singles) -> _Affine:
        """Take in a layer norm's scale and shift."""
        return _Affine(scale[:, None] * self.matrix, shift @ self.matrix + self.bias)


@dataclass(frozen=True, eq=False)
class _Block:
    project: _Affine  # to queries, keys and values
    merge: _Affine
    widen: _Affine
    narrow: _Affine

    def __call__(self, values: Singles) -> Singles:
        projected = self.project(_normalised(values))
        queries, keys, contents = projected.reshape(len(values), 3, -1, _HEAD_WIDTH).transpose(1, 2, 0, 3)
        shares = keys @ queries.mT
        shares = np.exp((shares - shares.max(axis=1, keepdims=True)) * _HEAD_WIDTH**-0.5)
        shares /= shares.sum(axis=1, keepdims=True)
        values = values + self.merge((shares.mT @ contents).transpose(1, 0, 2).reshape(len(values), -1))
        return values + self.narrow(_gelu(self.widen(_normalised(values))))


@dataclass(frozen=True, eq=False)
class Transformer:
    convolutions: tuple[_Affine, _Affine]
    positions: Singles
    blocks: list[_Block]

    @staticmethod
    def of(tensors: Mapping[str, Array]) -> Transformer:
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
        return Transformer((affine("conv1"), affine("conv2")), tensors["embed_positions.weight"], blocks)

    @property
    def width(self) -> int:
        return len(self.positions[0])

    def encode(self, powers: Singles) -> Singles:
        """A row for every two frames of mel powers, of which there are an even number, up to 30 s.

        A row joins the middle block's output, which keeps more of the sound, to the last one's.
        """
        levels = np.log10(np.maximum(powers / (powers.max() + np.float32(1e-20)), np.float32(10**-_DEPTH)))
        outputs = self.layers((levels + (_PEAK + 4)) / 4)
        return np.hstack([outputs[(len(outputs) - 1) // 2], outputs[-1]])

    def layers(self, values: Singles) -> list[Singles]:
        """Each block's output, normalised, for Whisper's own scaled log mel spectra."""
        for convolution, stride in zip(self.convolutions, (1, 2), strict=True):
            padded = np.pad(values, ((1, 1), (0, 0)))
            values = _gelu(convolution(np.hstack([padded[:-2:stride], padded[1:-1:stride], padded[2::stride]])))
        values, outputs = values + self.positions[: len(values)], []
        for block in self.blocks:
            outputs.append(_normalised(values := block(values)))
        return outputs
