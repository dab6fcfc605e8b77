"""The fitted attributes, which users may set or edit at any time, and the model that they stand for."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np

from earmark.arrays import Array, Bools, Floats
from earmark.checks import checked_array, checked_rows, place
from earmark.hmm.emissions import Emission
from earmark.hmm.estimators.errors import HMMLEARN_HOOKS, hook_error, not_fitted
from earmark.hmm.estimators.reading import Reader
from earmark.hmm.estimators.settings import Settings
from earmark.hmm.training.model import Model
from earmark.hmm.transitions import FixedTransitions
from earmark.hmm.transitions.topology import left_to_right


class FeatureCount:
    """`n_features`, which reads as what the parameters say if nothing was given. A property cannot be a field."""

    def __get__(self, estimator: "Parameters | None", _: type) -> int | None:
        return None if estimator is None else estimator._feature_count()

    def __set__(self, estimator: "Parameters", count: int | None) -> None:
        vars(estimator)["n_features"] = count


class Parameters(Settings, ABC):
    n_components: int
    params: str
    startprob_: Floats
    transmat_: Floats
    feature_names_in_: Array
    n_features = FeatureCount()

    # The letter that stands for each parameter in `params` and `init_params`, and the attribute that holds it.
    _LETTERS: ClassVar[dict[str, str]] = {"s": "startprob_", "t": "transmat_"}
    _HOOKS: ClassVar[frozenset[str]]  # of hmmlearn's, that a subclass overrides
    _built_: tuple[Model, Reader, list[Array], list[bytes]] | None = None

    @abstractmethod
    def _emission(self) -> Emission:
        """Check the family's attributes, and make the emission from them."""

    @abstractmethod
    def _attributes(self, emission: Any) -> dict[str, Any]:
        """The inverse of `_emission`."""

    @abstractmethod
    def _columns(self) -> int | None:
        """How many columns a frame has, if the attributes tell."""

    def _feature_count(self) -> int | None:
        return self._columns() or vars(self).get("n_features")

    def _value(self, name: str) -> Any:
        """A parameter, in the one form in which it is compared and saved."""
        return vars(self)[name]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls._HOOKS = HMMLEARN_HOOKS.intersection(dir(cls))

    def __new__(cls, *_: Any, **__: Any) -> Self:
        if cls._HOOKS:
            raise hook_error(cls, min(cls._HOOKS))
        return super().__new__(cls)

    def __copy__(self) -> Self:
        vars(twin := object.__new__(type(self))).update(vars(self), _built_=None)
        return twin

    def __setattr__(self, name: str, value: Any) -> None:
        if name in HMMLEARN_HOOKS:
            raise hook_error(type(self), name)
        vars(self).pop("_built_", None)
        super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_built_"}

    def __sklearn_is_fitted__(self) -> bool:
        return all(hasattr(self, name) for name in self._LETTERS.values())

    def _reader(self) -> Reader:
        names = vars(self).get("feature_names_in_")
        return Reader(self._columns(), None if names is None else list(names))

    def _model(self) -> tuple[Model, Reader]:
        """The model that the attributes stand for, and how it reads frames. It is rebuilt only after a change."""
        # Comparing bytes catches edits in place, for far less than checking the arrays again would cost.
        if (built := self._built_) is None or list(map(np.ndarray.tobytes, built[2])) != built[3]:
            self._require(*self._LETTERS.values())
            learn_emission = any(letter in self.params for letter in self._LETTERS if letter not in "st")
            model, arrays = Model(self._transitions(), self._emission(), learn_emission), []
            for name in self._LETTERS.values():
                if not isinstance(value := vars(self)[name], Emission):
                    vars(self)[name] = np.asarray(value)
                    arrays.append(vars(self)[name])
            vars(self)["_built_"] = built = model, self._reader(), arrays, [array.tobytes() for array in arrays]
        return built[0], built[1]

    def _adopt(self, model: Model) -> None:
        chain = {"startprob_": model.transitions.start, "transmat_": model.transitions.matrix}
        vars(self).update(chain | self._attributes(model.emission), _built_=None)

    def _last_axis(self, name: str) -> int | None:
        shape = np.shape(vars(self).get(name, ()))
        return shape[-1] if len(shape) > 1 else None

    def _require(self, *names: str) -> None:
        if missing := [name.lstrip("_") for name in names if not hasattr(self, name)]:
            raise not_fitted(f"This {type(self).__name__} has no {' or '.join(missing)}: call fit, or set it.")

    def _transitions(self) -> FixedTransitions:
        states = self._whole_number("n_components", 1)
        start = checked_rows("startprob_", self.startprob_, (states,))
        transitions = checked_rows("transmat_", self.transmat_, (states, states))
        if (allowed := self._allowed_moves()) is not None and (wrong := (transitions > 0) & ~allowed).any():
            raise ValueError(f"{place('transmat_', wrong)} is not zero, but the topology forbids that move.")
        priors = self._prior("startprob_prior", start.shape, 1.0), self._prior("transmat_prior", transitions.shape, 1.0)
        return FixedTransitions(start, transitions, self._may_end(), self.params, priors[0] - 1, priors[1] - 1)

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
