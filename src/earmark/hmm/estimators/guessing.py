"""Which parameters `fit` starts afresh, and the models that it starts from."""

import copy
import logging
import zlib
from abc import abstractmethod
from collections.abc import Callable, Collection, Mapping
from functools import cache
from typing import Any, ClassVar

import numpy as np

from earmark.arrays import Floats
from earmark.hmm.emissions import Emission
from earmark.hmm.engine import Sequences
from earmark.hmm.estimators.parameters import Parameters
from earmark.hmm.estimators.settings import Seed, generator
from earmark.hmm.families import Family
from earmark.hmm.training.model import Model
from earmark.hmm.training.sample import Sample, some_frames
from earmark.hmm.training.starts import Starts

_log = logging.getLogger("earmark.hmm")


def _fingerprint(value: Any) -> int:
    if isinstance(value, Mapping | Family):
        return zlib.crc32(repr(value).encode(errors="replace"))
    return id(value) if isinstance(value, Emission) else zlib.crc32(np.asarray(value, np.float64).tobytes())


class Guessing(Parameters):
    init_params: str | None
    random_state: Seed
    _ANCHOR: ClassVar[str]  # the attribute that says where the states lie
    # What the last `fit` left in each attribute, and how many parameters it was free to adjust.
    _fitted_: tuple[dict[str, int], int] = {}, 0
    _begun_by_hand_: Collection[str] = ()  # a second fit must not throw these away either

    @abstractmethod
    def _placeholders(self, frames: Floats) -> dict[str, Any]:
        """Values of the right shape for all of the family's attributes, given some of the frames."""

    def _guessed(self, template: Emission, frames: Floats, occupancy: Floats, rng: np.random.Generator) -> Emission:
        return template.guessed(frames, occupancy, rng)

    def _is_anchored(self) -> bool:
        return self._ANCHOR in vars(self)

    def _measure(self, sequences: Sequences, frames: Callable[[], Floats]) -> None:
        """Note whatever the family needs to know about the data. `frames` gives some of them."""

    def _fingerprints(self) -> dict[str, int]:
        return {name: _fingerprint(self._value(name)) for name in self._parameter_names() if name in vars(self)}

    def _forget_guessable(self) -> list[str]:
        """Drop the attributes that `fit` starts afresh, and return the names of all that are now missing."""
        by_hand = [name for name, mark in self._fingerprints().items() if mark != self._fitted_[0].get(name)]
        names = self._parameter_names()
        if self.init_params is None:
            if by_hand:
                _log.warning(
                    "fit starts from the %s that you set. Name a parameter in init_params and it will be overwritten "
                    "instead; init_params='' keeps them all, without this message.",
                    ", ".join(name.lstrip("_") for name in by_hand),
                )
            dropped = [name for name in names if name not in (*by_hand, *self._begun_by_hand_)]
        else:
            dropped = [name for name, letter in names.items() if letter in self.init_params]
        for name in dropped:
            if vars(self).pop(name, None) is not None and name in by_hand:
                _log.warning("The %s that you set will be overwritten, because init_params names it.", name.lstrip("_"))
        kept = [name for name in names if name in vars(self)]
        self._begun_by_hand_ = kept if self.init_params is None else ()
        return [name for name in self._parameter_names() if name not in kept]

    def _starts(self, sequences: Sequences, missing: list[str]) -> tuple[Model, Callable[[int], Starts]]:
        """The model with placeholders for what is `missing`, and a source of first guesses for each size of sample."""
        frames = cache(lambda: some_frames(sequences))
        self._measure(sequences, frames)
        family, placeholders = set(self._LETTERS.values()) - {"startprob_", "transmat_"}, dict[str, Any]()
        if set(missing) - family:
            placeholders = self._chain_placeholders()
        template = self._filled(
            placeholders | (self._placeholders(frames()) if family & set(missing) else {})
        )._training_model()

        def template_with(emission: Emission) -> Emission:
            """A guess, with whatever the user has set in its place."""
            return self._filled(placeholders | self._attributes(emission))._training_model().emission

        def guess(labelled: Floats, occupancy: Floats, rng: np.random.Generator) -> Emission:
            emission = self._guessed(template.emission, labelled, occupancy, rng)
            return emission if family <= set(missing) else template_with(emission)

        def starts_on(size: int) -> Starts:
            may_cut = "startprob_" in missing and bool(template.chain.start.all()) and template.chain.may_end is None
            sample, rng = Sample.of(sequences, size, may_cut, frames()), generator(self.random_state)
            return Starts(template, sample, None if self._is_anchored() else guess, missing, rng)

        return template, starts_on

    def _filled(self, values: dict[str, Any]) -> Guessing:
        """A copy that has these `values` for the attributes that are not set."""
        vars(filled := copy.copy(self)).update(
            {name: value for name, value in values.items() if name not in vars(self)}
        )
        return filled

    def n_parameters(self) -> int:
        """How many free parameters `params` names. Zeros that training started from do not count."""
        model = self._model()[0]
        return self._fitted_[1] if self._fitted_[0] == self._fingerprints() else model.n_parameters()
