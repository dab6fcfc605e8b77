"""The fitted attributes, which users may set or edit at any time, and the engine's model that they stand for."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Array, Bools, Floats
from earmark.hmm.chain import Chain, left_to_right
from earmark.hmm.emissions import Emission
from earmark.hmm.estimators.settings import Settings
from earmark.hmm.model import Model
from earmark.hmm.probabilities import checked_array, checked_rows, place


class NotFittedError(ValueError, AttributeError):
    """A parameter has been neither fitted nor set."""


class Parameters(Settings, ABC):
    n_components: int
    params: str
    topology: str | ArrayLike
    end_states: int | Sequence[int] | None
    startprob_: Floats
    transmat_: Floats

    # The letter that stands for each parameter in `params` and `init_params`, and the attribute that holds it.
    _LETTERS: ClassVar[dict[str, str]] = {"s": "startprob_", "t": "transmat_"}
    _built: tuple[Model, int | None, list[Array], list[bytes]] | None = None

    @abstractmethod
    def _emission(self) -> Emission:
        """Check the family's attributes, and make the engine's emission from them."""

    @abstractmethod
    def _attributes(self, emission: Any) -> dict[str, Any]:
        """The inverse of `_emission`."""

    @abstractmethod
    def _columns(self) -> int | None:
        """How many columns a frame has, if the attributes tell."""

    @property
    def n_features(self) -> int | None:
        """The number of columns in a frame, once that is known."""
        return self._columns() or vars(self).get("n_features")

    @n_features.setter
    def n_features(self, count: int | None) -> None:
        vars(self)["n_features"] = count

    def __setattr__(self, name: str, value: Any) -> None:
        vars(self).pop("_built", None)
        super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_built"}

    def __sklearn_is_fitted__(self) -> bool:
        return all(hasattr(self, name) for name in self._LETTERS.values())

    def _model(self) -> tuple[Model, int | None]:
        """The engine's model and its number of columns, rebuilt only when an attribute has changed."""
        # Comparing bytes catches edits in place, for far less than checking the arrays again would cost.
        if (built := self._built) is None or list(map(np.ndarray.tobytes, built[2])) != built[3]:
            self._require(*self._LETTERS.values())
            learn_emission = any(letter in self.params for letter in self._LETTERS if letter not in "st")
            model, arrays = Model(self._chain(), self._emission(), learn_emission), []
            for name in self._LETTERS.values():
                if not isinstance(value := vars(self)[name], Emission):
                    vars(self)[name] = np.asarray(value)
                    arrays.append(vars(self)[name])
            vars(self)["_built"] = built = model, self._columns(), arrays, [array.tobytes() for array in arrays]
        return built[0], built[1]

    def _adopt(self, model: Model) -> None:
        chain = {"startprob_": model.chain.start, "transmat_": model.chain.transitions}
        vars(self).update(chain | self._attributes(model.emission), _built=None)

    def _last_axis(self, name: str) -> int | None:
        shape = np.shape(vars(self).get(name, ()))
        return shape[-1] if len(shape) > 1 else None

    def _require(self, *names: str) -> None:
        if missing := [name.lstrip("_") for name in names if not hasattr(self, name)]:
            raise NotFittedError(f"This {type(self).__name__} has no {' or '.join(missing)}: call fit, or set it.")

    def _chain(self) -> Chain:
        states = self._whole_number("n_components", 1)
        start = checked_rows("startprob_", self.startprob_, (states,))
        transitions = checked_rows("transmat_", self.transmat_, (states, states))
        if (allowed := self._allowed_moves()) is not None and (wrong := (transitions > 0) & ~allowed).any():
            raise ValueError(f"{place('transmat_', wrong)} is not zero, but the topology forbids that move.")
        priors = self._prior("startprob_prior", start.shape, 1.0), self._prior("transmat_prior", transitions.shape, 1.0)
        return Chain(start, transitions, self._may_end(), self.params, priors[0] - 1, priors[1] - 1)

    def _allowed_moves(self) -> Bools | None:
        """None if the topology allows every move."""
        states = self._whole_number("n_components", 1)
        if isinstance(self.topology, str):
            if self._choice("topology", "full", "left-to-right") == "full":
                return None
            return left_to_right(states, self._whole_number("skips", 0))
        allowed = checked_array("topology", self.topology, (states, states), least=0) > 0
        if (stuck := ~allowed.any(axis=1)).any():
            raise ValueError(f"{place('topology', stuck)} allows no move; let that state at least stay.")
        return allowed

    def _may_end(self) -> Bools | None:
        if self.end_states is None:
            return None
        may_end = np.zeros(self.n_components, np.bool_)
        try:
            may_end[np.atleast_1d(self.end_states)] = True
        except IndexError:
            raise ValueError(f"end_states must list states from 0 to {len(may_end) - 1}: {self.end_states}.") from None
        return may_end
