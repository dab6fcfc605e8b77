"""Saving and loading estimators, with no pickle."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from earmark import saving
from earmark.archive import Format
from earmark.hmm.estimators.base import BaseHMM
from earmark.hmm.estimators.categorical import CategoricalHMM
from earmark.hmm.estimators.counts import MultinomialHMM, PoissonHMM
from earmark.hmm.estimators.gaussian import GMMHMM, GaussianHMM

_FORMAT = Format("earmark HMM", 1)
_CLASSES: dict[str, type[BaseHMM]] = {
    each.__name__: each for each in (CategoricalHMM, GaussianHMM, GMMHMM, PoissonHMM, MultinomialHMM)
}


def _plain(value: Any) -> Any:
    """A setting as JSON can hold it. A random generator is not kept."""
    is_generator = isinstance(value, np.random.Generator | np.random.RandomState)
    return None if is_generator else np.asarray(value).tolist()


def save(estimator: BaseHMM, path: str | PathLike[str]) -> None:
    if _CLASSES.get(name := type(estimator).__name__) is not type(estimator):
        raise ValueError(f"A saved model holds no code, so it must be one of {', '.join(_CLASSES)}; pickle a {name}.")
    header = {
        "class": name,
        "settings": {name: _plain(value) for name, value in estimator.get_params().items()},
        "n_parameters": estimator.n_parameters(),
        "history": list(estimator.monitor_.history),
        "objective": list(estimator.monitor_.objective),
        "usual_trials": getattr(estimator, "_trials_seen", None),
    }
    arrays = {name.strip("_"): vars(estimator)[name] for name in estimator._LETTERS.values()}
    saving.save(path, _FORMAT.pack(header, arrays), _FORMAT)


def load(path: str | PathLike[str]) -> BaseHMM:
    """Read what an estimator's `save` wrote. Every shape and value is checked."""
    with _FORMAT.open(Path(path)) as (header, arrays):
        estimator = _CLASSES[header["class"]](**header["settings"])
        vars(estimator).update({name: arrays[name.strip("_")] for name in estimator._LETTERS.values()})
        if isinstance(estimator, MultinomialHMM):
            estimator._trials_seen = header["usual_trials"]
        estimator.monitor_.history, estimator.monitor_.objective = header["history"], header["objective"]
        estimator._fitted = estimator._fingerprints(), int(header["n_parameters"])
        estimator._model()
        return estimator
