"""From what was trained to the files that earmark ships. The encoder has eight bits a weight."""

from pathlib import Path

from torch import nn

from earmark.saving import save
from earmark.speech.detection.detector import DETECTOR_FORMAT, Detector
from earmark.speech.features.matrix import Matrix
from earmark.speech.features.mel import BANDS
from earmark.speech.features.network import Layer, Network
from earmark.speech.features.tdnn import ENCODER_FORMAT, TdnnEncoder
from earmark.speech.stored import without_arrays
from pretraining.student import NORMALISATION, StudentLayer


def encoder_of(student: nn.Sequential) -> TdnnEncoder:
    layers = [_layer(each) for each in student if isinstance(each, StudentLayer)]
    return TdnnEncoder("whisper", BANDS, NORMALISATION, Network(layers))


def _layer(own: StudentLayer) -> Layer:
    shape, biases = own.shape, own.linear.bias.detach().numpy()
    flags, mixing = (shape.rectified, shape.residual), None if own.mixing is None else _matrix(own.mixing)
    return Layer(shape.places, shape.times, shape.across, _matrix(own.linear), biases, *flags, mixing)


def _matrix(linear: nn.Linear) -> Matrix:
    return Matrix.quantised(linear.weight.detach().numpy().T)


def save_detector(detector: Detector, path: Path) -> None:
    save(path, DETECTOR_FORMAT.pack(*without_arrays(detector.stored())), DETECTOR_FORMAT)


def save_encoder(encoder: TdnnEncoder, path: Path) -> None:
    save(path, ENCODER_FORMAT.pack(*without_arrays(encoder.stored())), ENCODER_FORMAT)
