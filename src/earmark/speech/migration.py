"""Model files of versions 1 and 2, restated as version 3. Their networks and thresholds were code, and become data."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from earmark.arrays import Array
from earmark.speech.acoustic.head import SCALE
from earmark.speech.detection.detector import USUAL_SENSITIVITY
from earmark.speech.detection.linear import linear_detector
from earmark.speech.features.matrix import Matrix
from earmark.speech.features.network import Layer

Tree = dict[str, Any]
_NEAR, _ONLY = [-1, 0, 1], [0]
_CONVOLUTIONS = (32, _NEAR, _NEAR), (16, [-1, 1], _NEAR), (8, _ONLY, _NEAR), (1, _ONLY, _ONLY)
_STANDARD_TIMES = _NEAR, [-3, 0, 2], [-6, 0, 3], [-14, -7, 0]
_PRETRAINED_TIMES = [-2, 0, 2], [-5, 0, 5]
_GAUSSIAN_WEIGHT = 0.02
_LARGEST = np.float64(1e6)


def migrated(header: Tree, arrays: Mapping[str, Array]) -> Tree:
    if not all((abs(array) < _LARGEST).all() for array in arrays.values()):
        raise ValueError("an array holds an absurd value")
    calibration, ones = header["calibration"], np.ones(len(header["words"]))
    gain, lead = arrays["norms/gains"] if header["version"] == 2 else np.array(calibration["typical"])
    frames = arrays["norms/frames"] if "norms/frames" in arrays else 3.0 * arrays["states"]
    typical = {"gain": gain, "lead": lead, "frames": frames, "similarity": arrays.get("norms/matches", ones)}
    acoustic: Tree
    if header["recipe"] == "discrete":
        encoder, acoustic = {"kind": "cepstra"}, {"kind": "discrete", "typical": typical, **arrays}
    else:
        is_standard = header["recipe"] == "standard"
        encoder = _standard_encoder(arrays) if is_standard else _pretrained_encoder(arrays, header["options"])
        acoustic = {"kind": "head", "typical": typical, "states": arrays["states"], "keeps": np.arange(len(ones))}
        acoustic |= {"profiles": arrays.get("norms/profiles"), "warps": [0.9, 1.11] * is_standard}
    detector = linear_detector(calibration["threshold"], calibration["odds"], "norms/profiles" in arrays).stored()
    return header | {"sensitivity": USUAL_SENSITIVITY, "encoder": encoder, "acoustic": acoustic, "detector": detector}


def _layer(
    matrix: Array, places: int = 1, times: Sequence[int] = _ONLY, across: Sequence[int] = _ONLY, **flags: Any
) -> Tree:
    """The biases were the last row."""
    return Layer(places, times, across, Matrix.exact(matrix[:-1]), matrix[-1].astype(np.float32), **flags).stored()


def _scoring_layer(matrix: Array) -> Tree:
    """Logits became frame scores by taking off the pause's, and scaling."""
    logits = matrix.astype(np.float64)
    return _layer(SCALE * (logits - logits[:, :1]), rectified=False)


def _standard_encoder(arrays: Mapping[str, Array]) -> Tree:
    layers = [_layer(arrays[f"layers/{n}"], *shape) for n, shape in enumerate(_CONVOLUTIONS)]
    layers += [_layer(arrays[f"layers/{n}"], 1, times, residual=True) for n, times in enumerate(_STANDARD_TIMES, 4)]
    return {
        "kind": "tdnn",
        "bank": "kaldi-64",
        "bands": arrays["bands"].item(),
        "normalisation": {"behind": 50, "ahead": 10, "floor": 1e-4, "stride": 2},
        "layers": [*layers, _scoring_layer(arrays["layers/8"])],
    }


def _pretrained_encoder(arrays: Mapping[str, Array], options: Tree) -> Tree:
    """Gaussians scored the projected frames beside the network.

    Those frames now pass through it, as their positive and negative parts, which a rectifier leaves alone.
    """
    first, last, gaussians = arrays["layers/0"], arrays["layers/3"], _GAUSSIAN_WEIGHT / SCALE * arrays["gaussians"]
    passed, hidden = np.eye(len(first), len(first) - 1), first.shape[1]
    layers = [_layer(arrays["projection"], rectified=False), _layer(np.hstack([first, passed, -passed]))]
    for number, times in enumerate(_PRETRAINED_TIMES, 1):
        matrix, added = arrays[f"layers/{number}"], 2 * passed.shape[1]
        taps = np.pad(matrix[:-1].reshape(len(times), hidden, hidden), ((0, 0), (0, added), (0, added)))
        layers.append(_layer(np.vstack([*taps, np.pad(matrix[-1], (0, added))]), 1, times, residual=True))
    layers.append(_scoring_layer(np.vstack([last[:-1], gaussians[:-1], -gaussians[:-1], last[-1] + gaussians[-1]])))
    name, digest, inputs = options["trained_with"], arrays["digest"].tobytes().hex(), len(arrays["projection"]) - 1
    return {"kind": "whisper", "name": name, "digest": digest, "inputs": inputs, "layers": layers}
