"""An estimator's file, which holds no pickle."""

from os import PathLike
from typing import Any, NoReturn

import numpy as np

from earmark import saving
from earmark.archive import Format
from earmark.hmm.estimators.fitting import Fitting

HMM_FORMAT = Format("earmark HMM", 2)
_NOTES = {"feature_names": "feature_names_in_", "symbols": "symbols_", "usual_trials": "_trials_seen_"}


def _plain(value: Any) -> Any:
    """As JSON can hold it. A random generator is not kept."""
    if isinstance(value, np.ndarray) and value.dtype == object:
        return [each if isinstance(each, str | int | float) else _refuse(each) for each in value]
    return None if isinstance(value, np.random.Generator | np.random.RandomState) else np.asarray(value).tolist()


def _refuse(name: object) -> NoReturn:
    raise ValueError(f"A saved model's symbols and column names are text or numbers, and {name!r} is not; pickle it.")


def save(estimator: Fitting, path: str | PathLike[str]) -> None:
    name = type(estimator).__name__
    if not type(estimator).__module__.startswith(__package__) or "emission_" in estimator._LETTERS.values():
        raise ValueError(f"A saved model holds no code, so it must be one of earmark's own families; pickle a {name}.")
    header = {
        "class": name,
        "settings": {name: _plain(value) for name, value in estimator.get_params().items()},
        "n_parameters": estimator.n_parameters(),
        "history": list(estimator.monitor_.history),
        "objective": vars(estimator.monitor_).get("objective", []),
        "frames": vars(estimator.monitor_).get("frames", 0),
        **{key: _plain(vars(estimator).get(attribute)) for key, attribute in _NOTES.items()},
    }
    arrays = {name.strip("_"): estimator._value(name) for name in estimator._LETTERS.values()}
    saving.save(path, HMM_FORMAT.pack(header, arrays), HMM_FORMAT)


def restore(estimator: Fitting, header: dict[str, Any], arrays: dict[str, Any]) -> None:
    """Give a new `estimator` all that was saved of one, and check it."""
    vars(estimator).update({name: arrays[name.strip("_")] for name in estimator._LETTERS.values()})
    notes = {attribute: header[key] for key, attribute in _NOTES.items() if header.get(key) is not None}
    lists = {name: np.fromiter(value, object) for name, value in notes.items() if isinstance(value, list)}
    vars(estimator).update(notes | lists, _learned_format_=lists)
    monitor = estimator.monitor_
    monitor.history, monitor.objective, monitor.frames = header["history"], header["objective"], header.get("frames", 0)
    estimator._fitted_ = estimator._fingerprints(), int(header["n_parameters"])
    estimator._model()
