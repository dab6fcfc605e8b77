"""The normal family of several columns, with vector autoregression."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import scipy

from earmark.arrays import Array, Bools, Floats, Ints, for_kernels
from earmark.hmm.domains import LEVEL, Domain
from earmark.hmm.emissions.covariance import WORST_CONDITION, CovarianceRule, check_covariances
from earmark.hmm.emissions.gaussian import GaussianMixture
from earmark.hmm.emissions.marginals import Marginal
from earmark.hmm.families.autoregression import Autoregressed
from earmark.hmm.families.base import Given, Sums
from earmark.hmm.given import check_whole_states
from earmark.hmm.parameter import Labels
from earmark.hmm.ties import HELD, Ties

_LEAST_VARIANCE = 1e-12  # of a column's usual squared deviation


@dataclass(frozen=True, eq=False, repr=False)
class MultivariateNormal(Autoregressed):
    """Several columns that are jointly normal. Their key is a tuple of their names.

    Parameters
    ----------
    mean
        Shape (states, columns).
    covariance
        Shape (states, columns, columns). A state's matrix is held or tied as a whole.
    lags
        On how many earlier frames of all its columns the mean depends. They come first in `slopes`, frame by frame.
    {regression}

    {rules}
    """

    mean: Given = None
    covariance: Given = None
    _DOMAINS: ClassVar[dict[str, Domain]] = {"mean": LEVEL, "covariance": LEVEL}
    is_joint = True

    def _layout(self, columns: Sequence[Hashable]) -> dict[str, tuple[Domain, Labels]]:
        layout = super()._layout(columns) | {"covariance": (LEVEL, (columns, columns))}
        return layout | {"mean": (LEVEL, (columns,))} if "mean" in layout else layout

    def laid_out(self, states: int, columns: Sequence[Hashable]) -> Self:
        own = super().laid_out(states, columns)
        check_whole_states("covariance", numbers := own._ties["covariance"].numbers)
        check_covariances(np.where(numbers == HELD, own.covariance, np.eye(len(columns))), True, "covariance")
        ties = Ties(np.minimum(numbers, numbers.mT))
        return own._with(_forms=own._forms | {"covariance": own._forms["covariance"]._replace(ties=ties)})

    def _unit_of(self, name: str, design: Floats) -> Any:
        return np.outer(self._unit, self._unit) if name == "covariance" else super()._unit_of(name, design)

    def _broad_others(self, x: Floats) -> Mapping[str, Any]:
        return {"covariance": np.diag(self._unit**2)}

    def moved_to(self, values: Mapping[str, Floats]) -> Self:
        rule = CovarianceRule(least=_LEAST_VARIANCE, spread=self._unit**2)
        return super().moved_to({**values, "covariance": rule.floored(values["covariance"][:, None])[:, 0]})

    def _log_widths(self) -> tuple[Floats, Bools]:
        sizes = np.linalg.eigvalsh(self.covariance / np.outer(self._unit, self._unit))
        return np.log(sizes).sum(axis=1) / 2, sizes[:, 0] < 2 * np.maximum(
            _LEAST_VARIANCE, sizes[:, -1] / WORST_CONDITION
        )

    def _log_density(self, x: Floats, means: Floats) -> Floats:
        """Unlike other families, it takes frames that lack some of its columns."""
        residuals = zip(x - means, self.covariance, strict=True)
        return np.array([_about_zero(covariance).scores(for_kernels(own.T))[:, 0] for own, covariance in residuals])

    def statistics(self, x: Floats, design: Floats, occupancy: Floats) -> Sums:
        """From the moments of the residuals beside the regressors, in which `GaussianMixture` fills the gaps."""
        terms, width, sums = self._terms(design), len(x), []
        for residuals, covariance, shares in zip(x - self._means(design), self.covariance, occupancy, strict=True):
            beside = _about_zero(scipy.linalg.block_diag(covariance, np.eye(len(terms))))
            flat = beside.statistics(for_kernels(np.vstack([residuals, terms]).T), for_kernels(shares[:, None]))
            moments = flat[0, 0, 1 + beside.n_columns :].reshape(beside.n_columns, -1)
            precision = np.linalg.inv(covariance)
            gradient, information = precision @ moments[:width, width:], np.kron(precision, moments[width:, width:])
            sums.append((gradient.ravel(), information, moments[:width, :width], flat[0, 0, :1]))
        return Sums(map(np.array, zip(*sums, strict=True)))

    def _step(self, gradient: Floats, information: Floats) -> Floats:
        return self._ties["mean"].newton_step(gradient, information)

    def _others(self, *sums: Floats) -> dict[str, Floats]:
        frames = sums[1].repeat(sums[0][0].size)
        return {"covariance": self._ties["covariance"].ratio(sums[0], frames, self.covariance)}

    def _draw(self, states: Ints, means: Floats, rng: np.random.Generator) -> Array:
        return means + _about_zero(self.covariance).sample(states, rng)

    def marginals(self, design: Floats) -> list[Marginal]:
        deviations = np.sqrt(np.diagonal(self.covariance, axis1=1, axis2=2))[..., None]
        return [
            scipy.stats.norm(*own)
            for own in zip(self._means(design).swapaxes(0, 1), deviations.swapaxes(0, 1), strict=True)
        ]


def _about_zero(covariances: Floats) -> GaussianMixture:
    """Of one state's matrix, or of each state's."""
    covariances = covariances.reshape(-1, 1, *covariances.shape[-2:])
    return GaussianMixture(np.ones(covariances.shape[:2]), np.zeros(covariances.shape[:3]), covariances)
