"""Converged fits beside statsmodels' and depmixS4's, on the same models and data.

python benchmarks/hmm_statistical.py [--series FOLDER] [--rscript PATH] [--seed N] [--only TEXT]

Each peer makes one fit from its default start. earmark is timed doing the same (`n_init=1`), and with its default
search among many starts. The times leave out imports and compiling.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
from hmm_statistical_problems import real_problems, simulated_problems
from timing import machine

FITS, SLOW = 11, 2  # from different seeds, of which the median counts; and the seconds that one fit is enough after
R_PROGRAM = """
suppressMessages(library(depmixS4))
data <- read.csv("{path}", stringsAsFactors = TRUE)
for (seed in 0:{fits}) {{
  set.seed(seed)
  began <- Sys.time()
  invisible(capture.output(fitted <- try(fit(depmix({model}, data = data), verbose = FALSE), silent = TRUE)))
  seconds <- as.numeric(Sys.time() - began, units = "secs")
  if (seed > 0 && !inherits(fitted, "try-error")) cat(sprintf("%f %f\\n", seconds, logLik(fitted)))
  if (seconds > {slow} && seed > 0) break
}}
"""


def medians(fit, score):
    """The seconds and the log-likelihood, after a fit that warms up."""
    found = []
    for seed in range(FITS + 1):
        began = time.perf_counter()
        fitted = fit(seed)
        found.append((time.perf_counter() - began, score(fitted)))
        if found[-1][0] > SLOW and seed:
            break
    return np.median(found[1:], axis=0)


def ours(problem, **options):
    data = problem.data, problem.lengths
    covariates = problem.data[problem.covariates] if problem.covariates else None
    return medians(
        lambda seed: problem.blank(random_state=seed, **options).fit(*data, covariates=covariates),
        lambda model: model.score(*data, covariates=covariates),
    )


def in_statsmodels(problem):
    with warnings.catch_warnings(action="ignore"):
        return medians(lambda _: problem.peer(problem.data).fit(cov_type="none"), lambda result: result.llf)


def in_r(problem, rscript):
    with tempfile.TemporaryDirectory() as folder:
        problem.data.to_csv(path := Path(folder) / "data.csv", index=False)
        lengths = "" if problem.lengths is None else f", ntimes = c({', '.join(map(str, problem.lengths))})"
        program = R_PROGRAM.format(path=path.as_posix(), fits=FITS, slow=SLOW, model=problem.peer + lengths)
        lines = subprocess.run([rscript, "-"], input=program, capture_output=True, text=True, check=True).stdout
    return np.median(np.loadtxt(lines.splitlines(), ndmin=2), axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", type=Path, help="a folder of the real series")
    parser.add_argument("--rscript", help="an Rscript that has depmixS4; without it, that peer is left out")
    parser.add_argument("--seed", type=int, default=0, help="of the simulated data")
    parser.add_argument("--only", default="", help="text in the names of the problems to run")
    options = parser.parse_args()
    problems = [*(real_problems(options.series) if options.series else []), *simulated_problems(options.seed)]
    print(machine())
    print(
        "| Model | Frames | Peer | Its seconds | Times as fast: one start | Search | Nats gained: one start | Search |"
    )
    print("|---|---|---|---|---|---|---|---|")
    ratios = {}
    for problem in problems:
        is_r = isinstance(problem.peer, str)
        if options.only not in problem.name or (is_r and not options.rscript):
            continue
        peer, (seconds, score) = (
            ("depmixS4", in_r(problem, options.rscript)) if is_r else ("statsmodels", in_statsmodels(problem))
        )
        times, scores = np.transpose([ours(problem, n_init=1), ours(problem)])
        ratios.setdefault(peer, []).append(seconds / times)
        cells = [f"{len(problem.data):,}", peer, f"{seconds:.3g}", *(f"{ratio:.1f}" for ratio in seconds / times)]
        print(
            "|",
            " | ".join([problem.name, *cells, *(f"{gain + 0:.2f}" for gain in (scores - score).round(2))]),
            "|",
            flush=True,
        )
    for peer, own in ratios.items():
        one, search = map(statistics.geometric_mean, zip(*own, strict=True))
        print(f"Geometric mean against {peer}: {one:.1f} from one start, and {search:.1f} with the search")


if __name__ == "__main__":
    main()
