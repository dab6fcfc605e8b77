"""hmmlearn's two variational estimators. They learn a posterior for the parameters, and leave spare states unused."""

from earmark.hmm.estimators.variational_categorical import VariationalCategoricalHMM
from earmark.hmm.estimators.variational_gaussian import VariationalGaussianHMM

__all__ = ["VariationalCategoricalHMM", "VariationalGaussianHMM"]
