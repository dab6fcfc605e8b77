"""A hidden Markov model as a value: how its states follow each other, and what they emit."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from earmark.arrays import Floats
from earmark.hmm.emissions import Emission
from earmark.hmm.engine import Chain, Counts, ExtendedChain
from earmark.hmm.parameter import Parameter
from earmark.hmm.ties import Ties
from earmark.hmm.transitions import FixedTransitions, Stays


@dataclass(eq=False, slots=True)
class Model:
    """With `stays`, the transitions are the moves that end them, and the two are learned together."""

    transitions: FixedTransitions
    emission: Emission
    learn_emission: bool = True
    stays: Stays | None = None

    @property
    def chain(self) -> Chain:
        chain, moves, memory = self.transitions.chain, self.transitions.moves, self.emission.state_memory
        return ExtendedChain(chain, moves, self.stays, memory) if moves or self.stays or memory else chain

    @property
    def learned_stays(self) -> Stays | None:
        return self.stays if "t" in self.transitions.learn else None

    @property
    def may_overshoot(self) -> bool:
        """As `Emission.may_overshoot`."""
        return self.transitions.may_overshoot or self.emission.may_overshoot or self.stays is not None

    def updated(self, counts: Counts) -> Model:
        """The M-step."""
        emission = self.emission.updated(counts.statistics) if self.learn_emission else self.emission
        stays = self.stays.updated(counts.durations) if self.stays and self.learned_stays else self.stays
        return Model(self.transitions.updated(counts), emission, self.learn_emission, stays)

    def coordinates(self) -> Floats:
        parts = self.transitions, self.learned_stays, self.emission if self.learn_emission else None
        return np.concatenate([own for part in parts if part is not None and (own := part.coordinates()) is not None])

    def at(self, coordinates: Floats) -> Model:
        cut, stays = len(self.transitions.coordinates()), self.stays
        transitions, rest = self.transitions.at(coordinates[:cut]), coordinates[cut:]
        if stays and self.learned_stays:
            stays, rest = stays.at(rest[: (cut := len(stays.coordinates()))]), rest[cut:]
        return Model(transitions, self.emission.at(rest) if len(rest) else self.emission, self.learn_emission, stays)

    def log_prior(self) -> float:
        return self.transitions.log_prior() + self.emission.log_prior()

    def n_parameters(self) -> int:
        stays = self.stays.named_parameters().values() if self.stays and self.learned_stays else ()
        emission = self.learn_emission * self.emission.n_parameters()
        return self.transitions.n_parameters() + sum(each.n_free for each in stays) + emission

    def named_parameters(self) -> dict[str, Parameter]:
        """As `Emission.named_parameters`, of the whole model."""
        stays = _held(self.stays.named_parameters(), unless=bool(self.learned_stays)) if self.stays else {}
        emission = _held(self.emission.named_parameters(), unless=self.learn_emission)
        return emission | self.transitions.named_parameters() | stays

    def with_parameters(self, values: Mapping[str, Floats]) -> Model:
        transitions, emission = self.transitions.with_parameters(values), self.emission.with_parameters(values)
        return replace(
            self, transitions=transitions, emission=emission, stays=self.stays and self.stays.with_parameters(values)
        )


def _held(parameters: dict[str, Parameter], unless: bool) -> dict[str, Parameter]:
    if unless:
        return parameters
    return {name: each._replace(ties=Ties.free(np.zeros(each.values.shape))) for name, each in parameters.items()}
