"""Time earmark.hmm beside hmmlearn and dynamax, and check that their answers agree.

python benchmarks/hmm_speed.py [WORDS IN A SHAPE'S NAME...] [--alone]
"""

import argparse
import logging
from statistics import geometric_mean

import numpy as np
from hmm_shapes import ONE_CALL, SHAPES
from timing import best_time, machine

from earmark import hmm


def make(library, shape, values, **options):
    model = getattr(library, shape.estimator)(**shape.options(), **options)
    for name, value in values.items():
        setattr(model, name, value.copy())
    return model


def operations(library, shape, values, X, **options):
    model, rng = make(library, shape, values, **options), np.random.default_rng(0)
    lengths = np.full(shape.sequences, shape.frames) if shape.sequences > 1 else None

    def sample():
        if library is hmm:
            return model.sample(shape.frames, rng, n_sequences=shape.sequences)[0]
        return np.concatenate([model.sample(shape.frames)[0] for _ in range(shape.sequences)])

    def fit():
        fresh = make(library, shape, values, **options)
        if library is not hmm:  # otherwise GMMHMM runs k-means, and throws its result away
            fresh._init = lambda X, lengths: fresh._check_and_set_n_features(X)
        return fresh.fit(X, lengths).transmat_

    return {
        "fit": fit,
        "score": lambda: model.score(X, lengths),
        "decode": lambda: model.decode(X, lengths)[1],
        "predict_proba": lambda: model.predict_proba(X, lengths),
        "sample": sample,
    }


def peers(shape, values, X):
    import hmm_dynamax
    import hmmlearn.hmm

    return {
        "hmmlearn log": operations(hmmlearn.hmm, shape, values, X, implementation="log"),
        "hmmlearn scaling": operations(hmmlearn.hmm, shape, values, X, implementation="scaling"),
        "dynamax": hmm_dynamax.operations(shape, values, X),
    }


def agree(shape, peer, operation, ours, theirs):
    ours, theirs = np.ravel(ours), np.ravel(theirs)
    if operation == "sample":  # the same distribution, not the same draws
        return abs(ours.mean() - theirs.mean()) < ours.std() * (0.02 + 10 / np.sqrt(len(ours)))
    if operation == "decode":  # rounding decides between equally probable paths
        return (ours == theirs).mean() > 0.99
    if operation == "fit":  # hmmlearn's mixture variances lag an iteration, and dynamax always has priors
        return np.allclose(ours, theirs, atol=1e-8 if peer != "dynamax" and shape.estimator != "GMMHMM" else 0.02)
    return np.allclose(ours, theirs, rtol=1e-9, atol=1e-7)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--alone", action="store_true", help="leave the peers out")
    options = parser.parse_args()
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    print(f"{machine()}. Milliseconds; ! marks a peer's answer that differs.\n")
    columns = ["Shape", "Call", "earmark", "one thread", "hmmlearn log", "hmmlearn scaling", "dynamax", "× fastest"]
    print("|", " | ".join(columns), "|\n" + "|---" * len(columns) + "|")
    over_fastest, over_hmmlearn, over_hmmlearn_alone = [], [], []
    for shape in (shape for shape in SHAPES if all(word in shape.name for word in options.words)):
        values = shape.parameters(np.random.default_rng(0))
        X = make(hmm, shape, values).sample(shape.frames, 1, n_sequences=shape.sequences)[0]
        others = {} if options.alone else peers(shape, values, X)
        for operation, work in operations(hmm, shape, values, X).items():
            hmm.set_threads(1)
            alone = best_time(work, 0.2)[0]
            hmm.set_threads(None)
            ours, answer = best_time(work, 0.2)
            cells, times = [shape.name, operation, f"{1e3 * ours:.3g}", f"{1e3 * alone:.3g}"], {}
            for peer, calls in others.items():
                times[peer], theirs = best_time(calls[operation], 0.2)
                mark = "" if agree(shape, peer, operation, answer, theirs) else " !"
                cells.append(f"{1e3 * times[peer]:.4g}{mark}")
            if times:
                over_fastest.append(min(times.values()) / ours)
                cells.append(f"{over_fastest[-1]:.1f}")
                if operation != "sample" and shape != ONE_CALL:
                    hmmlearn = min(times["hmmlearn log"], times["hmmlearn scaling"])
                    over_hmmlearn.append(hmmlearn / ours)
                    over_hmmlearn_alone.append(hmmlearn / alone)
            print("|", " | ".join(cells), "|", flush=True)
    if over_hmmlearn:
        print(f"\nLeast gain over the fastest peer: {min(over_fastest):.1f} times.")
        print(
            f"Geometric mean over hmmlearn's faster implementation: {geometric_mean(over_hmmlearn):.1f} times "
            f"({geometric_mean(over_hmmlearn_alone):.1f} on one thread)."
        )


if __name__ == "__main__":
    main()
