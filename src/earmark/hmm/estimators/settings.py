"""Constructor arguments: scikit-learn's protocol for them, without importing scikit-learn."""

import inspect
from collections.abc import Sequence
from typing import Any, Literal, Self, TypeAlias, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Floats

Seed: TypeAlias = int | np.random.Generator | np.random.RandomState | None


class Extras(TypedDict, total=False):
    """The keyword arguments that every estimator has beyond hmmlearn's."""

    topology: Literal["full", "left-to-right"] | ArrayLike
    skips: int
    end_states: int | Sequence[int] | None
    n_init: int
    training: Literal["baum-welch", "viterbi"]


_EXTRAS: Extras = {"topology": "full", "skips": 0, "end_states": None, "n_init": 1, "training": "baum-welch"}


def generator(seed: Seed) -> np.random.Generator:
    """None draws from NumPy's global stream, which `np.random.seed` controls, as in hmmlearn."""
    return np.random.default_rng(np.random.get_bit_generator() if seed is None else seed)  # type: ignore[attr-defined, unused-ignore]


def _defaults(estimator: type) -> dict[str, Any]:
    arguments = inspect.signature(estimator).parameters.values()
    return {each.name: each.default for each in arguments if each.kind != each.VAR_KEYWORD} | dict(_EXTRAS)


class Settings:
    """Keeps each constructor argument, untouched, in the attribute of the same name."""

    def _remember(self, arguments: dict[str, Any]) -> None:
        given = {name: value for name, value in arguments.items() if name not in ("self", "extras", "__class__")}
        if unknown := arguments["extras"].keys() - _EXTRAS.keys():
            raise TypeError(f"{type(self).__name__} has no argument {min(unknown)!r}.")
        vars(self).update(dict(_EXTRAS) | given | arguments["extras"])

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: vars(self)[name] for name in _defaults(type(self)) if name in vars(self)}

    def set_params(self, **params: Any) -> Self:
        if unknown := params.keys() - _defaults(type(self)).keys():
            raise ValueError(f"{type(self).__name__} has no parameter {min(unknown)!r}.")
        for name, value in params.items():
            setattr(self, name, value)
        return self

    def __repr__(self) -> str:
        defaults = _defaults(type(self))
        changed = [
            f"{name}={value!r}" for name, value in self.get_params().items() if repr(value) != repr(defaults[name])
        ]
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags

        return Tags("density_estimator", TargetTags(required=False), input_tags=InputTags(allow_nan=True))

    def _choice(self, name: str, *choices: str) -> str:
        if not isinstance(value := getattr(self, name), str) or value not in choices:
            raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
        return value

    def _whole_number(self, name: str, least: int) -> int:
        if not isinstance(value := getattr(self, name), int | np.integer) or value < least:
            raise ValueError(f"{name} must be a whole number from {least} up, not {value!r}.")
        return int(value)

    def _prior(self, name: str, shape: tuple[int, ...], default: Floats | float = 0.0) -> Floats | float:
        """A prior's setting, as one number or broadcast to `shape`."""
        if (value := getattr(self, name)) is None:
            return default
        if isinstance(value, int | float) and abs(value) < np.inf:
            return float(value)
        try:
            return np.broadcast_to(np.asarray_chkfinite(value, np.float64), shape)
        except ValueError:
            raise ValueError(
                f"{name} must be finite, and one number or an array that fits the shape {shape}."
            ) from None
