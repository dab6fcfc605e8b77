"""Constructor arguments: scikit-learn's protocol for them, without importing scikit-learn."""

import copy
import inspect
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Floats
from earmark.hmm.families import Family

type Seed = int | np.random.Generator | np.random.RandomState | None

SHARED_ARGUMENTS = """
    n_components
        The number of states.
    startprob_prior, transmat_prior
        Dirichlet priors, as one number or an array, where 1 is none. With None for the start, a guessed `startprob_`
        keeps a trace of every state, so that new data may begin in any.
    algorithm
        What `decode` and `predict` use: "viterbi" or "map".
    random_state
        A seed or a generator, for first guesses and samples.
    n_iter
        The most iterations of plain EM. With None, EM is accelerated, and runs until it converges.
    tol
        Stop when an iteration gains less log-likelihood than this. With None, stop only at a peak.
    verbose
        Whether to print each iteration's log-likelihood.
    params
        A letter for each parameter that `fit` updates: "s" for `startprob_`, "t" for `transmat_`, and so on.
    init_params
        The letters of those that `fit` guesses afresh. With None, those that you have not set.
    implementation
        "log" or "scaling", as in hmmlearn. It changes nothing.
    topology
        "full", "left-to-right", or a mask of (states, states) for the moves that are allowed.
    skips
        How many states a left-to-right move may jump over.
    end_states
        The states in which a sequence may stop. With None, any.
    n_init
        How many first guesses to train to the end. With None, `fit` searches among many, unless you have set a
        parameter or `n_iter` is under 50.
    training
        "baum-welch", or "viterbi", which counts along the best path only.
    start
        "estimated", or "stationary", with which `startprob_` is the stationary distribution of `transmat_`.
    durations
        `Poisson()`, `NegativeBinomial()` or `Categorical(longest)`, for a semi-Markov model. A stay in a state has one
        frame more than a draw from it. The fitted family is `durations_`, and `transmat_` says which state is next.
    transmat_constraints
        Shape (states, states). An entry is None for an estimate, a number to hold, or a word that ties entries.
    as_frame
        Whether `predict`, `predict_proba`, `filter` and the like answer a data frame with one. With None, only an
        `HMM` with families does.
"""


def checked_level(level: float) -> float:
    if not 0 < level < 1:
        raise ValueError(f"level must be between 0 and 1, such as 0.95, not {level!r}.")
    return level


def generator(seed: Seed) -> np.random.Generator:
    """None draws from NumPy's global stream, which `np.random.seed` controls, as in hmmlearn."""
    return np.random.default_rng(np.random.get_bit_generator() if seed is None else seed)  # type: ignore[attr-defined, unused-ignore]


@dataclass(eq=False, repr=False, kw_only=True)
class Settings:
    """Keeps each constructor argument, untouched, in the attribute of the same name. These are beyond hmmlearn's."""

    topology: Literal["full", "left-to-right"] | ArrayLike = "full"
    skips: int = 0
    end_states: int | Sequence[int] | None = None
    n_init: int | None = None
    training: Literal["baum-welch", "viterbi"] = "baum-welch"
    start: Literal["estimated", "stationary"] = "estimated"
    durations: Family | None = None
    transmat_constraints: Any = None
    as_frame: bool | None = None

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__doc__:
            cls.__doc__ = cls.__doc__.replace("{shared}", SHARED_ARGUMENTS.strip())

    def _defaults(self) -> dict[str, Any]:
        """A subclass's own arguments and, if it passes others on, all that it inherits."""
        arguments = list(inspect.signature(type(self).__init__).parameters.values())[1:]
        named = {
            each.name: each.default for each in arguments if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        }
        inherited = {each.name: each.default for each in fields(self) if each.init and len(named) < len(arguments)}
        return inherited | named

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments, by name."""
        return {name: vars(self)[name] for name in self._defaults() if name in vars(self)}

    def set_params(self, **params: Any) -> Self:
        """Change some of the constructor's arguments."""
        if unknown := params.keys() - self._defaults().keys() - {each.name for each in fields(self) if each.init}:
            raise ValueError(f"{type(self).__name__} has no parameter {min(unknown)!r}.")
        for name, value in params.items():
            setattr(self, name, value)
        return self

    def __repr__(self) -> str:
        defaults = self._defaults()
        changed = [
            f"{name}={value!r}" for name, value in self.get_params().items() if repr(value) != repr(defaults[name])
        ]
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_clone__(self) -> Self:
        """The same settings with nothing fitted. No constructor is called, so a subclass's may take anything."""
        clone = type(self).__new__(type(self))
        vars(clone).update(copy.deepcopy({name: value for name, value in vars(self).items() if not name.endswith("_")}))
        return clone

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
