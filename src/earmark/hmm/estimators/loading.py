"""Reading a saved estimator."""

from os import PathLike
from pathlib import Path

from earmark.hmm.estimators.base import BaseHMM
from earmark.hmm.estimators.categorical import CategoricalHMM
from earmark.hmm.estimators.custom import HMM
from earmark.hmm.estimators.gaussian import GaussianHMM
from earmark.hmm.estimators.mixture import GMMHMM
from earmark.hmm.estimators.multinomial import MultinomialHMM
from earmark.hmm.estimators.poisson import PoissonHMM
from earmark.hmm.estimators.storage import HMM_FORMAT, restore, revived
from earmark.hmm.estimators.variational_categorical import VariationalCategoricalHMM
from earmark.hmm.estimators.variational_gaussian import VariationalGaussianHMM

_CLASSES: dict[str, type[BaseHMM]] = {
    each.__name__: each
    for each in (
        VariationalCategoricalHMM,
        VariationalGaussianHMM,
        CategoricalHMM,
        GaussianHMM,
        GMMHMM,
        PoissonHMM,
        MultinomialHMM,
        HMM,
    )
}


def load(path: str | PathLike[str]) -> BaseHMM:
    """Read what an estimator's `save` wrote, in this release or an earlier one.

    Parameters
    ----------
    path
        The file.

    Returns
    -------
    BaseHMM
        An estimator of the same class, with the same settings and parameters.

    Raises
    ------
    EarmarkError
        If the file cannot be read, or any shape or value in it is wrong.
    """
    with HMM_FORMAT.open(Path(path)) as (header, arrays):
        settings = {name: revived(value) for name, value in header["settings"].items()}
        restore(estimator := _CLASSES[header["class"]](**settings), header, arrays)
        return estimator
