"""When EM has converged."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field

MOST_ITERATIONS = 2000  # unless `n_iter` is given
_TOLERANCE, _USUAL_FRAMES = 5e-4, 10_000  # nats; with more frames than these, it grows in proportion
_SPAN = 4  # iterations that a plateau is judged over
ROUNDING = 1e-11


class ConvergenceWarning(UserWarning):
    """Training ran out of iterations before it converged."""


def tolerance_for(frames: int) -> float:
    return _TOLERANCE * max(frames / _USUAL_FRAMES, 1)


def has_peaked(objective: Sequence[float], tolerance: float) -> bool:
    """Small gains are not enough, as a plateau has them too. There they grow, and at a peak they shrink."""
    if len(objective) > 1 and abs(objective[-1] - objective[-2]) < tolerance / 500 + ROUNDING * abs(objective[-1]):
        return True
    if len(objective) <= _SPAN:
        return False
    earlier, latest = objective[-1 - _SPAN // 2] - objective[-1 - _SPAN], objective[-1] - objective[-1 - _SPAN // 2]
    # What is left, if the gains go on shrinking at this rate.
    return 0 <= latest < min(earlier, tolerance) and latest**2 / (earlier - latest) < tolerance


@dataclass
class ConvergenceMonitor:
    """Follows training, and says when it has converged. A subclass may override `report` or `converged`.

    Parameters
    ----------
    tol
        Training has converged when an iteration gains less than this. With None, the gains must also be shrinking
        so fast that almost nothing is left.
    n_iter
        The most iterations. With None, EM is accelerated, and has 2,000.
    verbose
        Whether to print each iteration's log-likelihood.
    warns
        Whether running out of iterations gives a `ConvergenceWarning`.

    Attributes
    ----------
    history
        The log-likelihood before each update.
    objective
        The same, plus the log prior.
    """

    tol: float | None
    n_iter: int | None
    verbose: bool = False
    warns: bool = True
    history: list[float] = field(default_factory=list, init=False)
    objective: list[float] = field(default_factory=list, init=False)
    log_prior: float = field(default=0.0, init=False, repr=False)  # of the model being reported on
    frames: int = field(default=0, init=False, repr=False)

    @property
    def iter(self) -> int:
        """The number of iterations so far."""
        return len(self.history)

    @property
    def converged(self) -> bool:
        """Running out of iterations is not convergence, and nor is a fall, which a prior below 1 can cause."""
        if self.tol is None:
            return has_peaked(self.objective, tolerance_for(self.frames))
        if self.iter < 2:
            return False
        return -max(self.tol, ROUNDING * abs(self.objective[-1])) < self.objective[-1] - self.objective[-2] < self.tol

    def report(self, log_prob: float) -> None:
        """Take the log-likelihood of the next iteration."""
        if self.verbose:
            gain = log_prob - self.history[-1] if self.history else float("nan")
            print(f"{self.iter + 1:10d} {log_prob:16.8f} {gain:+16.8f}", file=sys.stderr)
        self.history.append(log_prob)
        self.objective.append(log_prob + self.log_prior)


def restarted(monitor: ConvergenceMonitor) -> ConvergenceMonitor:
    """A copy with no history. It may be one of hmmlearn's, which counts its iterations and lacks the rest."""
    vars(fresh := object.__new__(type(monitor))).update(vars(monitor))
    vars(fresh).update({"iter": 0} if "iter" in vars(fresh) else {}, history=[], objective=[], frames=0)
    vars(fresh).setdefault("warns", True)
    return fresh
