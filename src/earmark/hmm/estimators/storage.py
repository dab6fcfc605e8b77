"""An estimator's file, which holds no pickle."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

import numpy as np

from earmark import saving
from earmark.archive import Format
from earmark.hmm import families
from earmark.hmm.emissions import Emission
from earmark.hmm.estimators.fitting import Fitting
from earmark.hmm.families import Columns, Family

HMM_FORMAT = Format("earmark HMM", 3)
_NOTES = {
    "feature_names": "feature_names_in_",
    "symbols": "symbols_",
    "usual_trials": "_trials_seen_",
    "covariate_names": "covariate_names_in_",
}
_FAMILIES = {name: own for name in families.__all__ if issubclass(own := getattr(families, name), Family)}
_NO_CODE = "A saved model holds no code, so it must be one of earmark's own families; pickle a {}."


def _plain(value: Any) -> Any:
    """As JSON can hold it. A random generator is not kept."""
    if isinstance(value, Family):
        if _FAMILIES.get(name := type(value).__name__) is not type(value):
            raise ValueError(_NO_CODE.format(name))
        return {"family": name, "arguments": {name: _plain(each) for name, each in value.arguments().items()}}
    if isinstance(value, Mapping):
        return {"columns": [[_plain(key), _plain(family)] for key, family in value.items()]}
    if value is None or isinstance(value, np.random.Generator | np.random.RandomState):
        return None
    if isinstance(value, list | tuple | range):
        return list(map(_plain, value))
    return _plain(np.asarray(value).tolist()) if np.ndim(value) else _scalar(value)


def _scalar(value: Any) -> Any:
    if not isinstance(own := value.item() if isinstance(value, np.generic | np.ndarray) else value, str | int | float):
        raise ValueError(
            f"A saved model's symbols and column names are text or numbers, and {value!r} is not; pickle it."
        )
    return own


def revived(value: Any) -> Any:
    """The inverse of `_plain`."""
    if isinstance(value, list):
        return list(map(revived, value))
    if not isinstance(value, dict):
        return value
    if "family" in value:
        return _FAMILIES[value["family"]](**{name: revived(each) for name, each in value["arguments"].items()})
    return {tuple(key) if isinstance(key, list) else key: revived(family) for key, family in value["columns"]}


def save(estimator: Fitting, path: str | PathLike[str]) -> None:
    name, settings = type(estimator).__name__, estimator.get_params()
    count = estimator.n_parameters()
    values = {name: estimator._value(name) for name in estimator._parameter_names() if name in vars(estimator)}
    if "transmat_slopes_" not in values:  # they were deleted, and then the means have no use
        values.pop("covariate_means_", None)
    is_code = [
        callable(each) or (isinstance(each, Emission) and not isinstance(each, Columns))
        for each in (*settings.values(), *values.values())
    ]
    if not type(estimator).__module__.startswith(__package__) or any(is_code):
        raise ValueError(_NO_CODE.format(name))
    notes = {key: vars(estimator).get(attribute) for key, attribute in _NOTES.items()}
    header = {
        "class": name,
        "settings": {name: _plain(value) for name, value in settings.items()},
        "n_parameters": count,
        "history": list(estimator.monitor_.history),
        "objective": vars(estimator.monitor_).get("objective", []),
        "frames": vars(estimator.monitor_).get("frames", 0),
        "families": {name: _plain(value) for name, value in values.items() if not isinstance(value, np.ndarray)},
        **{key: list(map(_scalar, value)) if np.iterable(value) else value for key, value in notes.items()},
    }
    arrays = {name.strip("_"): value for name, value in values.items() if isinstance(value, np.ndarray)}
    saving.save(path, HMM_FORMAT.pack(header, arrays), HMM_FORMAT)


def restore(estimator: Fitting, header: dict[str, Any], arrays: dict[str, Any]) -> None:
    """Give a new `estimator` all that was saved of one, and check it."""
    stored = arrays | {name.strip("_"): revived(value) for name, value in header.get("families", {}).items()}
    if "covariate_means" in stored and "transmat_slopes" not in stored:
        raise ValueError("its slopes on the covariates are missing")
    vars(estimator).update(
        {
            name: stored[key]
            for name in (*estimator._LETTERS.values(), *estimator._OPTIONAL)
            if (key := name.strip("_")) in stored
        }
    )
    notes = {attribute: header[key] for key, attribute in _NOTES.items() if header.get(key) is not None}
    lists = {name: np.fromiter(value, object) for name, value in notes.items() if name != _NOTES["usual_trials"]}
    vars(estimator).update(notes | lists, _learned_format_=lists)
    monitor = estimator.monitor_
    monitor.history, monitor.objective, monitor.frames = header["history"], header["objective"], header.get("frames", 0)
    estimator._model()
    estimator._fitted_ = estimator._fingerprints(), int(header["n_parameters"])
