"""Time earmark.hmm beside hmmlearn and dynamax, and check that their answers agree.

python benchmarks/hmm_speed.py [WORDS IN A SHAPE'S NAME...] [--seeds SEED...] [--alone]

Each seed draws ten shapes, in place of the fixed ones. Their sequences have unlike lengths, which dynamax cannot take.
"""

import argparse
import logging
from statistics import geometric_mean

import numpy as np
from hmm_shapes import ONE_CALL, SHAPES, drawn_shapes
from timing import best_time, machine

from earmark import hmm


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
    } | ({} if shape.is_ragged else {"sample": sample})


def peers(shape, values, X, lengths):
    import hmmlearn.hmm

    found = {
        f"hmmlearn {kind}": operations(hmmlearn.hmm, shape, values, X, lengths, implementation=kind)
        for kind in ("log", "scaling")
    }
    if shape.is_ragged:
        return found
    import hmm_dynamax

    return found | {"dynamax": hmm_dynamax.operations(shape, values, X)}


def peer_time(work):
    """hmmlearn refuses a model in which a state has lost its data, or whose scaled probabilities underflow."""
    try:
        return best_time(work, 0.2, at_least=1)
    except ValueError:
        return np.inf, np.nan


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
    parser.add_argument("--seeds", type=int, nargs="+", default=[])
    parser.add_argument("--alone", action="store_true", help="leave the peers out")
    options = parser.parse_args()
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    print(f"{machine()}. Milliseconds; ! marks a peer's answer that differs.\n")
    columns = ["Shape", "Call", "earmark", "one thread", "hmmlearn log", "hmmlearn scaling", "dynamax", "× fastest"]
    if options.seeds:
        columns.remove("dynamax")
    shapes = [shape for seed in options.seeds for shape in drawn_shapes(seed)] or SHAPES
    print("|", " | ".join(columns), "|\n" + "|---" * len(columns) + "|")
    over_fastest, over_hmmlearn, over_hmmlearn_alone = [], [], []
    for shape in (shape for shape in shapes if all(word in shape.name for word in options.words)):
        values = shape.parameters(np.random.default_rng(0))
        data = shape.data(make(hmm, shape, values))
        others = {} if options.alone else peers(shape, values, *data)
        for operation, work in operations(hmm, shape, values, *data).items():
            hmm.set_threads(1)
            alone = best_time(work, 0.2)[0]
            hmm.set_threads(None)
            ours, answer = best_time(work, 0.2)
            cells, times = [shape.name, operation, f"{1e3 * ours:.3g}", f"{1e3 * alone:.3g}"], {}
            for peer, calls in others.items():
                times[peer], theirs = peer_time(calls[operation])
                mark = "" if agree(shape, peer, operation, answer, theirs) else " !"
                cells.append(f"{1e3 * times[peer]:.4g}{mark}")
            if min(times.values(), default=np.inf) < np.inf:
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
