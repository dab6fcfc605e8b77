"""The fitted attributes, which users may set or edit at any time, and the model that they stand for."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np

from earmark.arrays import Array
from earmark.hmm.emissions import Emission
from earmark.hmm.estimators.chain_parameters import ChainParameters
from earmark.hmm.estimators.covariates import CovariateReader
from earmark.hmm.estimators.errors import HMMLEARN_HOOKS, hook_error, not_fitted
from earmark.hmm.estimators.reading import Reader
from earmark.hmm.families import Family
from earmark.hmm.training.model import Model
from earmark.hmm.transitions import Stays


class FeatureCount:
    """`n_features`, which reads as what the parameters say if nothing was given. A property cannot be a field."""

    def __get__(self, estimator: Parameters | None, _: type) -> int | None:
        return None if estimator is None else estimator._feature_count()

    def __set__(self, estimator: Parameters, count: int | None) -> None:
        vars(estimator)["n_features"] = count


class Parameters(ChainParameters, ABC):
    feature_names_in_: Array
    n_features = FeatureCount()

    # The letter that stands for each parameter in `params` and `init_params`, and the attribute that holds it.
    _LETTERS: ClassVar[dict[str, str]] = {"s": "startprob_", "t": "transmat_"}
    # The attributes that only some models have, and their letters.
    _OPTIONAL: ClassVar[dict[str, str]] = dict.fromkeys(["transmat_slopes_", "covariate_means_", "durations_"], "t")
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

    def _covariate_reader(self) -> CovariateReader:
        names = vars(self).get("covariate_names_in_")
        return CovariateReader(self._model()[0].transitions, None if names is None else list(names))

    def _parameter_names(self) -> dict[str, str]:
        """The attributes that hold this model's parameters, or should, and the letter of each."""
        own, needed = vars(self), "durations_" if self.durations is not None else None
        names = {name: letter for letter, name in self._LETTERS.items()}
        return names | {name: letter for name, letter in self._OPTIONAL.items() if name in own or name == needed}

    def _model(self) -> tuple[Model, Reader]:
        """The model that the attributes stand for, and how it reads frames. It is rebuilt only after a change."""
        # Comparing bytes catches edits in place, for far less than checking the arrays again would cost.
        if (built := self._built_) is None or list(map(np.ndarray.tobytes, built[2])) != built[3]:
            self._require(*(names := self._parameter_names()))
            learn_emission = any(letter in self.params for letter in self._LETTERS if letter not in "st")
            transitions = self._transitions()
            model = Model(transitions, self._emission(), learn_emission, self._stays(transitions.matrix))
            arrays = [array for name in names if name in vars(self) for array in self._settle(name, model)]
            if transitions.is_stationary:
                vars(self)["startprob_"] = transitions.start
            vars(self)["_built_"] = built = model, self._reader(), arrays, [array.tobytes() for array in arrays]
        return built[0], built[1]

    def _training_model(self) -> Model:
        """The model with all that training keeps of it."""
        return self._model()[0]

    def _settle(self, name: str, model: Model) -> list[Array]:
        """Keep an attribute in the form that can be edited in place, and return the arrays that such edits change."""
        if isinstance(value := vars(self)[name], Mapping | Family):
            own = vars(self)[name] = model.stays.family if model.stays and name == "durations_" else model.emission
            return [each.values for each in own.named_parameters().values()]
        if isinstance(value, Emission):
            return []
        vars(self)[name] = np.asarray(value)
        return [vars(self)[name]]

    def _adopt(self, model: Model) -> None:
        vars(self).update(self._chain_attributes(model) | self._attributes(model.emission), _built_=None)

    def _last_axis(self, name: str) -> int | None:
        shape = np.shape(vars(self).get(name, ()))
        return shape[-1] if len(shape) > 1 else None

    def _is_implied(self, name: str) -> bool:
        """Whether the settings say what a parameter is, so that its attribute need not."""
        if name == "durations_":
            return not any(
                each.ties.count for each in Stays.broad(self.durations, self.n_components).named_parameters().values()
            )
        return name == "startprob_" and self._is_stationary

    def _require(self, *names: str) -> None:
        if missing := [name.lstrip("_") for name in names if not hasattr(self, name) and not self._is_implied(name)]:
            raise not_fitted(f"This {type(self).__name__} has no {' or '.join(missing)}: call fit, or set it.")
