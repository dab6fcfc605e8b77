"""earmark's own encoder: a time-delay neural network (TDNN), which streams."""

from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from earmark.archive import Format
from earmark.arrays import Singles
from earmark.audio.spectrum import Bank
from earmark.speech.features.encoder import Encoder, EncoderState, in_windows
from earmark.speech.features.matrix import Matrix
from earmark.speech.features.mel import WHISPER_BANK
from earmark.speech.features.network import Network
from earmark.speech.features.normalisation import Normalisation
from earmark.speech.stored import Stored, with_arrays

ENCODER_FORMAT = Format("earmark encoder", 1)
WEIGHTS = Path(__file__).parents[1] / "weights"
_BANKS = {"whisper": WHISPER_BANK, "kaldi-64": Bank.of(64, 7600.0)}
_WINDOW = 1000  # frames of a long clip that are encoded at once


class TdnnEncoder(Encoder):
    """It hears the lowest `bands` of the bank that is named. `correction` is for synthetic speech."""

    block = 1

    def __init__(
        self,
        bank_name: str,
        bands: int,
        normalisation: Normalisation,
        network: Network,
        correction: Matrix | None = None,
    ) -> None:
        self.correction = correction
        self._bank_name, self._normalisation, self._network = bank_name, normalisation, network
        self.bank, self.stride, self.width = _BANKS[bank_name], normalisation.stride, network.outputs
        self.delay = normalisation.ahead // self.stride + network.delay
        self.behind = -(-normalisation.behind // self.stride) - sum(layer.times[0] for layer in network.layers)
        self._is_heard = np.arange(len(self.bank.centres_hz)) < bands

    def encode(self, powers: Singles) -> Singles:
        def encode(window: Singles) -> Singles:
            padded = np.pad(window * self._is_heard, ((self._normalisation.behind, self._normalisation.ahead), (0, 0)))
            return self._network(self._normalisation(padded))

        return in_windows(encode, powers, self.stride, _WINDOW, max(self.behind, self.delay))

    def corrected(self, directions: Singles) -> Singles:
        return self.correction(np.ascontiguousarray(directions)) if self.correction else directions

    def start(self) -> EncoderState:
        return np.zeros((self._normalisation.context, len(self._is_heard)), np.float32), *self._network.start()

    def step(self, state: EncoderState, powers: Singles) -> tuple[EncoderState, Singles]:
        joined = np.concatenate([state[0], powers * self._is_heard])
        history, frames = self._network.step(state[1:], self._normalisation(joined))
        return (joined[len(powers) :], *history), frames

    def stored(self) -> dict[str, Any]:
        return {
            "kind": "tdnn",
            "bank": self._bank_name,
            "bands": int(self._is_heard.sum()),
            "normalisation": asdict(self._normalisation),
            "layers": self._network.stored(),
            "correction": self.correction and self.correction.stored(),
        }

    @staticmethod
    def restore(stored: Stored) -> TdnnEncoder:
        bands, normalisation = (
            len(_BANKS[stored["bank"]].centres_hz),
            Normalisation.restore(stored.part("normalisation")),
        )
        network = Network.restore(stored.parts("layers"), 2 * bands * normalisation.stride)
        size = network.outputs - 2
        correction = Matrix.restore(stored.part("correction"), size, size) if stored.values.get("correction") else None
        return TdnnEncoder(stored["bank"], stored.whole("bands", 1, bands), normalisation, network, correction)


def load_encoder(path: Path) -> TdnnEncoder:
    with ENCODER_FORMAT.open(path) as (header, arrays):
        return TdnnEncoder.restore(Stored(with_arrays(header, arrays)))


@cache
def shipped_encoder() -> TdnnEncoder:
    """Its frames hold a direction, whose length is its certainty, and the log odds of speech now and just ahead."""
    return load_encoder(WEIGHTS / "encoder.zip")
