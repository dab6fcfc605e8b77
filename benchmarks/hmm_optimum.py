"""How often a fit with no options reaches the best known optimum, beside hmmlearn's, and how long it takes.

python benchmarks/hmm_optimum.py [--series FOLDER] [--problems SEED...] [--fits N]
"""

import argparse
import copy
import logging
import time
import warnings
from collections import defaultdict

import hmmlearn.hmm
import numpy as np
from hmm_problems import real_problems, simulated_problems
from timing import machine

from earmark import hmm

LIBRARIES = hmm, hmmlearn.hmm
TOLERANCES = 0.5, 5  # nats
RESTARTS, LARGE = 20, 10_000
COLLAPSED = 1e-5  # of the data's variance


def score(model, problem):
    """A state that has collapsed on to a point can make the likelihood anything, so such a fit does not count."""
    if hasattr(model, "covars_"):
        covars = np.asarray(model.covars_)
        variances = covars if problem.estimator == "GMMHMM" else np.diagonal(covars, axis1=1, axis2=2)
        if (variances < COLLAPSED * problem.X.var(axis=0)).any():
            return -np.inf
    return model.score(problem.X, problem.lengths)


def timed_fit(problem, library, seed):
    began = time.perf_counter()
    try:
        model = problem.blank(library, random_state=seed).fit(problem.X, problem.lengths)
        seconds = time.perf_counter() - began
        return score(model, problem), seconds
    except ValueError:  # hmmlearn's, when a state loses its data
        return -np.inf, time.perf_counter() - began


def references(problem):
    """From many restarts that each run to the end, and from the true parameters."""
    starts = [problem.blank(n_init=RESTARTS, random_state=99)]
    starts += [copy.deepcopy(problem.truth).set_params(init_params="")] if problem.truth else []
    return [score(model.fit(problem.X, problem.lengths), problem) for model in starts]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", help="a folder of real series")
    parser.add_argument("--problems", type=int, nargs="*", default=[100], help="each seed draws 24")
    parser.add_argument("--fits", type=int, default=3, help="of each problem")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    problems = [problem for seed in options.problems for problem in simulated_problems(seed)]
    problems += real_problems(options.series) if options.series else []
    shortfalls, ratios = defaultdict(list), []
    print(f"{machine()}.\n\n| Problem | earmark: nats short | ms | hmmlearn: nats short | ms |\n|---|---|---|---|---|")
    for problem in problems:
        known = references(problem)  # which also warms up
        fits = {
            each: np.array([timed_fit(problem, each, seed) for seed in range(options.fits)])
            for each in (hmm, hmmlearn.hmm)
        }
        best, cells = max(*known, *(own[:, 0].max() for own in fits.values())), [problem.name]
        for library, own in fits.items():
            shortfalls[library, "simulated" if problem.truth else "real"] += list(best - own[:, 0])
            cells += [" ".join(f"{best - each:.1f}" for each in own[:, 0]), f"{1e3 * np.median(own[:, 1]):.0f}"]
        if len(problem.X) >= LARGE:
            ratios.append(np.median(fits[hmm][:, 1]) / np.median(fits[hmmlearn.hmm][:, 1]))
        print("|", " | ".join(cells), "|", flush=True)
    print()
    for (library, kind), own in shortfalls.items():
        shares = ", ".join(f"{np.mean(np.array(own) < each):.0%} within {each}" for each in TOLERANCES)
        print(f"{library.__name__}, {len(own)} fits of {kind} data: {shares} nats.")
    if not ratios:
        return
    quick, middle = np.mean(np.array(ratios) <= 1), np.median(ratios)
    print(
        f"From {LARGE:,} frames, over hmmlearn's time: median {middle:.2f}, top {max(ratios):.2f}, {quick:.0%} up to 1."
    )


if __name__ == "__main__":
    main()
