"""What an estimator refuses, so that nothing is silently ignored."""

import sys
from functools import cache
from typing import Any

# hmmlearn's estimators call these, and earmark's do not.
HMMLEARN_HOOKS = frozenset({
    "_accumulate_sufficient_statistics", "_accumulate_sufficient_statistics_log",
    "_accumulate_sufficient_statistics_scaling", "_check", "_check_and_set_n_features", "_compute_likelihood",
    "_compute_log_likelihood", "_compute_lower_bound", "_compute_posteriors_log", "_compute_posteriors_scaling",
    "_decode_map", "_decode_viterbi", "_do_estep", "_do_mstep", "_estep_begin", "_fit_log", "_fit_scaling",
    "_generate_sample_from_state", "_get_n_fit_scalars_per_param", "_init", "_initialize_sufficient_statistics",
    "_needs_init", "_score", "_score_log", "_score_scaling",
})  # fmt: skip


def hook_error(owner: type, hook: str) -> TypeError:
    return TypeError(
        f"{owner.__name__} sets {hook}, a hook of hmmlearn's that earmark never calls. "
        "Write a subclass of earmark.hmm.Emission instead, and give it to earmark.hmm.HMM."
    )


class NotFittedError(ValueError, AttributeError):
    """A parameter has been neither fitted nor set. It is scikit-learn's `NotFittedError` too."""

    def __reduce__(self) -> tuple[Any, ...]:
        return not_fitted, self.args


def not_fitted(message: str) -> NotFittedError:
    # Importing scikit-learn takes a second, and only a program that has done so can expect its error.
    theirs = sys.modules.get("sklearn.exceptions")
    return (_also(theirs.NotFittedError) if theirs else NotFittedError)(message)


@cache
def _also(theirs: type) -> type[NotFittedError]:
    return type("NotFittedError", (NotFittedError, theirs), {})
