"""A small network that judges a candidate from all of its evidence, state by state."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from earmark.arrays import Floats, Singles
from earmark.speech.acoustic.model import STATE_FEATURES
from earmark.speech.detection.evidence import CONTEXT_FEATURES, NAMED, Evidence
from earmark.speech.features.network import Network
from earmark.speech.stored import Stored
from earmark.traceable import vector


def summary_of(evidence: Evidence) -> Singles:
    """All but the states, as one row."""
    return np.concatenate([vector(*evidence[: len(NAMED)]), evidence.context], dtype=np.float32)


@dataclass(frozen=True, eq=False)
class Verifier:
    """`along` convolves along a word's states. `head` takes the mean and the maximum of that, and the summary."""

    along: Network
    head: Network

    def __call__(self, evidence: Sequence[Evidence]) -> Floats:
        """Log odds."""
        rows = [self._pooled(each)[None] for each in evidence]
        return self.head(np.concatenate(rows))[:, 0].astype(np.float64)

    def _pooled(self, evidence: Evidence) -> Singles:
        states = self.along(evidence.states)
        return np.concatenate([states.mean(axis=0), states.max(axis=0), summary_of(evidence)])

    def stored(self) -> dict[str, Any]:
        return {"along": self.along.stored(), "head": self.head.stored()}

    @staticmethod
    def restore(stored: Stored) -> Verifier:
        along = Network.restore(stored.parts("along"), STATE_FEATURES)
        return Verifier(along, Network.restore(stored.parts("head"), 2 * along.outputs + len(NAMED) + CONTEXT_FEATURES))
