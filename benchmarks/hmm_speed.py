"""Time earmark.hmm beside hmmlearn and dynamax, and check that their answers agree.

python benchmarks/hmm_speed.py [WORDS IN A SHAPE'S NAME...] [--seeds SEED...] [--alone]

Each seed draws ten shapes, in place of the fixed ones. Their sequences have unlike lengths, which dynamax cannot take,
so it is timed on as many frames in sequences of equal length.
"""

import argparse
import logging
import warnings
from dataclasses import replace
from statistics import geometric_mean, median

import numpy as np
from hmm_shapes import ONE_CALL, SHAPES, drawn_shapes
from timing import best_time, machine

from earmark import hmm

ROUNDS = 2  # the libraries take turns, so that a busy spell of the machine falls on all of them


def make(library, shape, values, **options):
    model = getattr(library, shape.estimator)(**shape.options(), **options)
    for name, value in values.items():
        setattr(model, name, value.copy())
    return model


def operations(library, shape, values, X, lengths, **options):
    model, rng = make(library, shape, values, **options), np.random.default_rng(0)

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
    } | ({} if shape.is_ragged or shape.frames * shape.sequences > 100_000 else {"sample": sample})


def peers(shape, values, X, lengths):
    """For each peer: its calls, and earmark's on the same data."""
    import hmm_dynamax
    import hmmlearn.hmm

    own = operations(hmm, shape, values, X, lengths)
    found = {
        f"hmmlearn {kind}": (operations(hmmlearn.hmm, shape, values, X, lengths, implementation=kind), own)
        for kind in ("log", "scaling")
    }
    if shape.is_ragged:
        shape = replace(shape, frames=round(len(X) / shape.sequences), is_ragged=False)
        X, lengths = shape.data(make(hmm, shape, values))
    return found | {"dynamax": (hmm_dynamax.operations(shape, values, X), operations(hmm, shape, values, X, lengths))}


def peer_time(work):
    """hmmlearn refuses a model in which a state has lost its data, or whose scaled probabilities underflow."""
    try:
        return best_time(work, 0.1, at_least=1)
    except ValueError:
        return np.inf, np.nan


def own_time(work, threads):
    hmm.set_threads(threads)
    return best_time(work, 0.1, at_least=1)[0]


def agree(shape, peer, operation, ours, theirs):
    ours, theirs = np.ravel(ours), np.ravel(theirs)
    if operation == "sample":  # the same distribution, not the same draws
        return abs(ours.mean() - theirs.mean()) < ours.std() * (0.02 + 10 / np.sqrt(len(ours)))
    if operation == "decode":  # rounding decides between equally probable paths
        return (ours == theirs).mean() > 0.99
    if operation == "fit":  # hmmlearn's mixture variances lag an iteration, and dynamax always has priors
        return np.allclose(ours, theirs, atol=1e-8 if peer != "dynamax" and shape.estimator != "GMMHMM" else 0.02)
    return np.allclose(ours, theirs, rtol=1e-9, atol=1e-7)


def race(shape, operation, work, others):
    """Everyone's best time, and the peers whose answers differ."""
    times, differing = {}, set()
    for _ in range(ROUNDS):
        latest = {"one thread": own_time(work, 1), "earmark": own_time(work, None)}
        for peer, (theirs, ours) in others.items():
            if times.get(peer, 0) < 1:  # a longer run averages the busy spells out by itself
                latest[peer], answer = peer_time(theirs[operation])
                if not agree(shape, peer, operation, ours[operation](), answer):
                    differing.add(peer)
        times |= {name: min(seconds, times.get(name, np.inf)) for name, seconds in latest.items()}
    return times, differing


def gains(times):
    """Over hmmlearn's faster implementation, on all threads and on one, and over dynamax."""
    hmmlearn = min(times["hmmlearn log"], times["hmmlearn scaling"])
    return hmmlearn / times["earmark"], hmmlearn / times["one thread"], times["dynamax"] / times["earmark"]


def summarise(cells):
    print("\n| Call | Over | Geometric mean | Median | Least | Cells below the goal |\n" + "|---" * 6 + "|")
    for operation in "fit", "score", "decode", "predict_proba", "all":
        own = np.array([gains(times) for call, times in cells if operation in (call, "all")])
        for name, column, goal in zip(("hmmlearn", "it, on one thread", "dynamax"), own.T, (5, 5, 2), strict=True):
            ratios = column[np.isfinite(column)].tolist()
            figures = " | ".join(f"{figure(ratios):.1f}" for figure in (geometric_mean, median, min))
            print(f"| {operation} | {name} | {figures} | {sum(ratio < goal for ratio in ratios)} of {len(ratios)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--seeds", type=int, nargs="+", default=[])
    parser.add_argument("--alone", action="store_true", help="leave the peers out")
    options = parser.parse_args()
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    warnings.simplefilter("ignore")
    print(f"{machine()}. Milliseconds; ! marks a peer's answer that differs.\n")
    timed = ["earmark", "one thread", *([] if options.alone else ["hmmlearn log", "hmmlearn scaling", "dynamax"])]
    columns = ["Shape", "Call", *timed, *([] if options.alone else ["× hmmlearn", "× dynamax"])]
    print("|", " | ".join(columns), "|\n" + "|---" * len(columns) + "|")
    shapes, cells = [shape for seed in options.seeds for shape in drawn_shapes(seed)] or SHAPES, []
    for shape in (shape for shape in shapes if all(word in shape.name for word in options.words)):
        values = shape.parameters(np.random.default_rng(0))
        data = shape.data(make(hmm, shape, values))
        others = {} if options.alone else peers(shape, values, *data)
        for operation, work in operations(hmm, shape, values, *data).items():
            times, differing = race(shape, operation, work, others)
            row = [f"{1e3 * times[name]:.4g}{' !' * (name in differing)}" for name in timed]
            if others:
                row += [f"{gain:.1f}" for gain in gains(times)[::2]]
                cells += [(operation, times)] * (operation != "sample" and shape != ONE_CALL)
            print("|", " | ".join([shape.name, operation, *row]), "|", flush=True)
    if cells:
        summarise(cells)


if __name__ == "__main__":
    main()
