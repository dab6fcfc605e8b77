"""How near one thread comes to the processor's limit, which is taken to be BLAS's rate on a large matrix product."""

import numpy as np
from hmm_shapes import EM_ITERATIONS, ONE_CALL, SHAPES
from hmm_speed import make, operations
from timing import best_time, machine

from earmark import hmm
from earmark.parallel import one_blas_thread

EXP = 16  # arithmetic instructions in an exponential of full precision


def peak_rate(size=1000):
    """Multiply-adds a second."""
    matrix = np.ones((size, size))
    with one_blas_thread:
        return size**3 / best_time(lambda: matrix @ matrix.copy(), 2)[0]


def arithmetic(shape, transitions):
    """The instructions that a frame needs, for `score` and for an iteration of `fit`. A multiply-add is one."""
    states, d = shape.states, shape.width
    scoring, gathering = {
        ("CategoricalHMM", "diag"): (0, 1),
        ("GaussianHMM", "diag"): (3 * d + EXP, 4 * d),
        ("GaussianHMM", "full"): (d * (d + 5) / 2 + EXP, d * (d + 7) / 2),
    }[shape.estimator, shape.covariance_type]
    forward = transitions + states * (scoring + 1)
    return {"score": forward, "fit": EM_ITERATIONS * (forward + 2 * transitions + states * (gathering + 2))}


def main():
    peak = peak_rate()
    print(f"{machine()}. One core does {peak / 1e9:.0f} billion multiply-adds a second.\n")
    print("| Shape | `score` | `fit` |\n|---|---|---|")
    hmm.set_threads(1)
    for shape in SHAPES:
        if shape.estimator in ("CategoricalHMM", "GaussianHMM") and shape != ONE_CALL and not shape.is_faint:
            values = shape.parameters(np.random.default_rng(0))
            X, lengths = shape.data(make(hmm, shape, values))
            calls = operations(hmm, shape, values, X, lengths)
            needs = arithmetic(shape, np.count_nonzero(values["transmat_"]))
            shares = (each * len(X) / peak / best_time(calls[name], 1)[0] for name, each in needs.items())
            print(f"| {shape.name} |", " | ".join(f"{share:.0%}" for share in shares), "|")


if __name__ == "__main__":
    main()
