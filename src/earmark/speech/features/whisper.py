"""Encoders over Whisper, whose weights are too large for a model file to carry."""

from typing import Any

import numpy as np

from earmark.arrays import Singles
from earmark.errors import EarmarkError
from earmark.speech.features import whisper_weights
from earmark.speech.features.encoder import Encoder, in_windows
from earmark.speech.features.mel import WHISPER_BANK
from earmark.speech.features.network import Network
from earmark.speech.features.tdnn import TdnnEncoder
from earmark.speech.features.transformer import Transformer
from earmark.speech.stored import Stored

_WINDOW, _CONTEXT = 100, 25  # frames that Whisper encodes at once, and hears on each side of those


def whisper_frames(transformer: Transformer, powers: Singles) -> Singles:
    return in_windows(transformer.encode, powers, 2, _WINDOW, _CONTEXT)


class WhisperEncoder(Encoder):
    """Whisper's frames, through a `network`.

    `name` is the model's on the hub, or empty if it came from a `folder`. `digest` identifies its weights.
    """

    bank, stride, block, behind, delay = WHISPER_BANK, 2, 36, 36, 24

    def __init__(self, name: str, folder: str | None, digest: bytes, network: Network) -> None:
        self._name, self._folder, self._digest, self._network = name, folder, digest, network
        self.width = network.outputs

    def _transformer(self) -> Transformer:
        transformer, digest = whisper_weights.load_whisper(
            source := whisper_weights.chosen_source(self._folder, self._name)
        )
        if digest != self._digest or 2 * transformer.width != self._network.layers[0].inputs:
            wanted = self._name or "the weights"
            raise EarmarkError(
                f"{source}: is not {wanted} that this model was trained with ({self._digest.hex()[:12]})."
            )
        return transformer

    def prepare(self) -> None:
        self._transformer()

    def encode(self, powers: Singles) -> Singles:
        return self._network(whisper_frames(self._transformer(), powers))

    def stored(self) -> dict[str, Any]:
        inputs, layers = self._network.layers[0].inputs, self._network.stored()
        return {"kind": "whisper", "name": self._name, "digest": self._digest.hex(), "inputs": inputs, "layers": layers}

    @staticmethod
    def restore(stored: Stored, folder: str | None) -> WhisperEncoder:
        if stored["name"] != "" and not whisper_weights.is_hub_name(stored["name"]):
            raise ValueError("its encoder is not one of OpenAI's Whisper models")
        network = Network.restore(stored.parts("layers"), stored.whole("inputs", 1, 1 << 14))
        return WhisperEncoder(stored["name"], folder, bytes.fromhex(stored["digest"]), network)


class JointEncoder(Encoder):
    """Whisper's directions beside those of earmark's own encoder, which gives their length and the voice activity."""

    def __init__(self, own: TdnnEncoder, whisper: WhisperEncoder) -> None:
        self._own, self._whisper, self._ratio = own, whisper, own.stride // whisper.stride
        self.bank, self.stride, self.width = whisper.bank, own.stride, own.width + whisper.width
        self.block, self.behind, self.delay = (
            each // self._ratio for each in (whisper.block, whisper.behind, whisper.delay)
        )

    def prepare(self) -> None:
        self._whisper.prepare()

    def encode(self, powers: Singles) -> Singles:
        frames = self._own.encode(powers)
        added = self._whisper.encode(powers).reshape(len(frames), self._ratio, -1).mean(axis=1)
        added *= np.linalg.norm(frames[:, :-2], axis=1, keepdims=True) / (
            np.linalg.norm(added, axis=1, keepdims=True) + 1e-9
        )
        return np.hstack([np.hstack([added, frames[:, :-2]]) * np.float32(0.5**0.5), frames[:, -2:]])

    def corrected(self, directions: Singles) -> Singles:
        added, own = np.hsplit(directions, [self._whisper.width])
        return np.hstack([added, self._own.corrected(own)])

    def stored(self) -> dict[str, Any]:
        return {"kind": "joint", "own": self._own.stored(), "whisper": self._whisper.stored()}

    @staticmethod
    def restore(stored: Stored, folder: str | None) -> JointEncoder:
        own, whisper = TdnnEncoder.restore(stored.part("own")), WhisperEncoder.restore(stored.part("whisper"), folder)
        if own.bank is not whisper.bank or own.stride % whisper.stride:
            raise ValueError("its two encoders do not take the same frames")
        return JointEncoder(own, whisper)
