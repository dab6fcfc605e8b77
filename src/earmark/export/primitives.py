"""What the listener's compiled routines are in a graph. Each is a plain piece of mathematics, and decides nothing."""

from typing import Any

import numpy as np
import onnx

from earmark.arrays import Ints, Singles
from earmark.export.tracer import Tensor, lowers
from earmark.speech.features.matrix import Matrix
from earmark.speech.features.mel import overlapping_frames, power_spectra
from earmark.speech.features.network import Layer, activated
from earmark.traceable import arange, best_of, look_up


@lowers(overlapping_frames)
def _overlapping_frames(samples: Tensor) -> Any:
    return samples[overlapping_frames(np.arange(len(samples)))]


@lowers(power_spectra)
def _power_spectra(frames: Tensor) -> Any:
    """As a matrix product, since few runtimes have ONNX's DFT. They work the matrix out when they load the graph."""
    size = frames.shape[1]
    angles = frames.lift(np.arange(size))[:, None] * np.arange(size // 2 + 1) % size * (2 * np.pi / size)
    real, imaginary = frames @ np.cos(angles), frames @ np.sin(angles)
    return real * real + imaginary * imaginary


@lowers(Matrix.__call__)
def _product(matrix: Matrix, rows: Tensor) -> Any:
    codes = Tensor(rows.graph, rows.graph.constant(matrix.codes))  # in eight bits, if they are
    return rows @ codes.apply("Cast", to=onnx.TensorProto.FLOAT) * matrix.scales


@lowers(activated)
def _activated(sums: Tensor, biases: Singles, rectified: bool) -> Any:
    return (sums + biases).apply("Relu") if rectified else sums + biases


@lowers(Layer.patches)
def _patches(layer: Layer, values: Tensor) -> Any:
    """They are gathered from a row for each frame and place, and a last row of zeros."""
    rows, places = values.reshape(-1, layer.inputs // layer.places), np.arange(layer.places)[:, None] + layer.taps[:, 1]
    read = (arange(0, values.shape[0] - layer.span)[:, None, None] + layer.taps[:, 0]) * layer.places + places
    if (is_beyond := (places < 0) | (places >= layer.places)).any():
        rows, read = np.concatenate([rows, np.zeros((1, rows.shape[1]))]), np.where(is_beyond, -1, read)
    is_all = isinstance(read, np.ndarray) and np.array_equal(read.ravel(), np.arange(len(rows)))
    return (rows if is_all else rows[read]).reshape(-1, len(layer.weights.codes))


@lowers(best_of)
def _best_of(scores: Tensor, members: Ints, bounds: Ints, groups: Ints) -> Any:
    widest = np.diff(bounds).max()
    table = members[np.minimum(bounds[groups, None] + np.arange(widest), bounds[groups + 1, None] - 1)]
    return look_up(table.ravel(), scores[table].argmax(axis=1) + widest * np.arange(len(table)))
