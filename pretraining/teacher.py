"""The teacher: the first layers of Whisper's encoder."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional
from transformers import WhisperModel

from earmark.arrays import Singles

NAME, REVISION, DEPTH = "openai/whisper-small", "973afd24965f72e36ca33b3055d56a652f456b4d", 9
_FLOOR = 1e-8  # of the loudest band, as in Whisper's own front end


class Teacher:
    """Takes a clip as it is, where Whisper pads it to 30 seconds."""

    def __init__(self, model: WhisperModel, depth: int) -> None:
        self._encoder = model.encoder.to(torch.bfloat16).eval()
        self._layers = self._encoder.layers[:depth]

    @staticmethod
    def download() -> Teacher:
        return Teacher(WhisperModel.from_pretrained(NAME, revision=REVISION), DEPTH)

    @torch.inference_mode()
    def frames(self, clips: Sequence[Singles]) -> Singles:
        """(clips, frames, width), normalised, with a frame for every two of mel powers. The clips are of one length."""
        powers = torch.from_numpy(np.array(clips))
        levels = (powers / (powers.amax((1, 2), keepdim=True) + 1e-20)).clamp(min=_FLOOR).log10()
        values = ((levels + 5) / 4).mT.to(torch.bfloat16)
        values = functional.gelu(self._encoder.conv2(functional.gelu(self._encoder.conv1(values)))).mT
        values = values + self._encoder.embed_positions.weight[: values.shape[1]]
        for layer in self._layers:
            values = layer(values, None)
        return functional.layer_norm(values.float(), values.shape[2:]).numpy()
