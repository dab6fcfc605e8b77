"""The student: the shipped encoder's network, in PyTorch."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from earmark.speech.features.mel import BANDS
from earmark.speech.features.normalisation import Normalisation

NORMALISATION = Normalisation(behind=76, ahead=4, floor=1e-5, stride=4)
DIMENSIONS, _WIDTH = 160, 256


@dataclass(frozen=True)
class Shape:
    """As the fields of `earmark.speech.features.network.Layer`. The `times` are evenly spaced."""

    places: int
    times: tuple[int, ...]
    outputs: int
    residual: bool = False
    rectified: bool = True

    @property
    def across(self) -> tuple[int, ...]:
        return (-1, 0, 1) if self.places > 1 else (0,)


_BLOCKS = [(-1, 0, 1)] * 4 + [(-2, -1, 0), (-4, -2, 0), (-2, -1, 0), (-6, -3, 0), (-2, -1, 0)]
SHAPES = (
    Shape(40, (-1, 0), 32),
    Shape(20, (-1, 0), 48),
    Shape(10, (0,), 64),
    Shape(1, (0,), _WIDTH),
    *(Shape(1, times, _WIDTH, residual=True) for times in _BLOCKS),
    Shape(1, (0,), DIMENSIONS + 2, rectified=False),  # and the log odds of speech, now and just ahead
)
DELAY = NORMALISATION.ahead // NORMALISATION.stride + sum(shape.times[-1] for shape in SHAPES)  # frames of output


class StudentLayer(nn.Module):
    """Starts from a history of zeros, as a stream does, so that its output lags by its look-ahead."""

    def __init__(self, shape: Shape, inputs: int) -> None:
        super().__init__()
        self.shape, fan_in = shape, len(shape.times) * len(shape.across) * inputs // shape.places
        self.linear = nn.Linear(fan_in, shape.outputs)
        nn.init.normal_(self.linear.weight, std=(1.4 if shape.rectified else 0.02) / fan_in**0.5)
        self.mixing = nn.Linear(shape.outputs, shape.outputs, bias=False) if shape.residual else None
        if self.mixing is not None:
            nn.init.normal_(self.mixing.weight, std=0.25 / shape.outputs**0.5)

    def forward(self, values: Tensor) -> Tensor:
        """(examples, frames, features), in and out."""
        shape, (examples, frames, _) = self.shape, values.shape
        first, span = shape.times[0], shape.times[-1] - shape.times[0]
        padded = functional.pad(values, (0, 0, span, 0)) if span else values
        if shape.places == 1:
            sums = self.linear(torch.cat([padded[:, time - first :][:, :frames] for time in shape.times], dim=2))
        else:
            image = padded.view(examples, frames + span, shape.places, -1).permute(0, 3, 1, 2)
            filters = self.linear.weight.view(shape.outputs, len(shape.times), 3, -1).permute(0, 3, 1, 2)
            sums = functional.conv2d(image, filters, self.linear.bias, padding=(0, 1)).permute(0, 2, 3, 1).flatten(2)
        active: Tensor = sums.relu() if shape.rectified else sums
        return active if self.mixing is None else padded[:, -first:][:, :frames] + self.mixing(active)


def make_student() -> nn.Sequential:
    widths = [2 * BANDS * NORMALISATION.stride, *(shape.places * shape.outputs for shape in SHAPES)]
    return nn.Sequential(*map(StudentLayer, SHAPES, widths[:-1], strict=True))
