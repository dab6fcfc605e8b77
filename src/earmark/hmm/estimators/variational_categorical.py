"""`VariationalCategoricalHMM`."""

from dataclasses import dataclass
from typing import Any, ClassVar

from numpy.typing import ArrayLike

from earmark.hmm.emissions import Symbols
from earmark.hmm.emissions.variational import DirichletSymbols
from earmark.hmm.estimators.categorical import CategoricalHMM
from earmark.hmm.estimators.parameters import FeatureCount
from earmark.hmm.estimators.variational import DirichletPosterior, Variational


@dataclass(eq=False, repr=False)
class VariationalCategoricalHMM(Variational, CategoricalHMM):
    """`CategoricalHMM`, trained by variational Bayes. `monitor_.history` has the lower bound on the log evidence.

    Parameters
    ----------
    startprob_prior, transmat_prior, emissionprob_prior
        The parameters of Dirichlet priors. With None, those of a row are equal and add up to 1.
    n_features
        The number of symbols, if the data may not show them all. The other arguments are `CategoricalHMM`'s.

    Attributes
    ----------
    startprob_posterior_, transmat_posterior_, emissionprob_posterior_
        The parameters of the Dirichlet posteriors. `startprob_` and the rest are their means.
    startprob_prior_, transmat_prior_, emissionprob_prior_
        The priors that were used.
    """

    transmat_prior: ArrayLike | None = None  # type: ignore[assignment]
    emissionprob_prior: ArrayLike | None = None  # type: ignore[assignment]
    n_features: FeatureCount = FeatureCount()  # noqa: RUF009

    _OPTIONAL: ClassVar[dict[str, str]] = Variational._OPTIONAL | {"emissionprob_prior_": "e", "_emission_totals_": "e"}
    emissionprob_posterior_ = DirichletPosterior("emissionprob_", "_emission_totals_")

    def _variational_emission(self) -> DirichletSymbols:
        (states, symbols) = (table := self._emission().probabilities).shape
        totals = self._positive("_emission_totals_", (states, 1), self._frames_per_state_ + symbols)
        return DirichletSymbols(
            table, totals=totals, prior=self._positive("emissionprob_prior_", table.shape, 1 / symbols)
        )

    def _attributes(self, emission: Symbols) -> dict[str, Any]:
        assert isinstance(emission, DirichletSymbols)
        return super()._attributes(emission) | {
            "emissionprob_prior_": emission.prior,
            "_emission_totals_": emission.totals,
        }
