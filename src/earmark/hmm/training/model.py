"""A hidden Markov model as a value: how its states follow each other, and what they emit."""

from dataclasses import dataclass

import numpy as np

from earmark.arrays import Floats
from earmark.hmm.emissions import Emission
from earmark.hmm.engine import Chain, Counts
from earmark.hmm.transitions import FixedTransitions


@dataclass(eq=False, slots=True)
class Model:
    transitions: FixedTransitions
    emission: Emission
    learn_emission: bool = True

    @property
    def chain(self) -> Chain:
        return self.transitions.chain

    def updated(self, counts: Counts) -> "Model":
        """The M-step."""
        emission = self.emission.updated(counts.statistics) if self.learn_emission else self.emission
        return Model(self.transitions.updated(counts), emission, self.learn_emission)

    def coordinates(self) -> Floats:
        own = self.emission.coordinates() if self.learn_emission else None
        return self.transitions.coordinates() if own is None else np.append(self.transitions.coordinates(), own)

    def at(self, coordinates: Floats) -> "Model":
        cut = self.transitions.start.size + self.transitions.matrix.size
        emission = self.emission.at(coordinates[cut:]) if len(coordinates) > cut else self.emission
        return Model(self.transitions.at(coordinates[:cut]), emission, self.learn_emission)

    def log_prior(self) -> float:
        return self.transitions.log_prior() + self.emission.log_prior()

    def n_parameters(self) -> int:
        return self.transitions.n_parameters() + self.learn_emission * self.emission.n_parameters()
