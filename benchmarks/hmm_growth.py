"""What the first call costs, and how time and memory grow with ten times the data."""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from dataclasses import replace
from functools import partial

import numpy as np
from hmm_shapes import SHAPES, Shape
from hmm_speed import make, operations
from timing import best_time, machine

from earmark import hmm

FIRST_CALL = """
import numpy as np
from {} import {} as Model
X = np.random.default_rng(0).integers(5, size=(2000, 1))
Model({}, random_state=0).fit(X).decode(X)
"""


def process_time(code, cache):
    began = time.perf_counter()
    subprocess.run(
        [sys.executable, "-c", code], check=True, capture_output=True, env=os.environ | {"NUMBA_CACHE_DIR": cache}
    )
    return time.perf_counter() - began


def first_calls():
    print("| A process that imports, fits and decodes (s) | First ever | Later | hmmlearn |\n|---|---|---|---|")
    for estimator, states in ("CategoricalHMM", 4), ("CategoricalHMM", 16), ("GaussianHMM", 4):
        with tempfile.TemporaryDirectory() as cache:
            codes = [
                FIRST_CALL.format(home, estimator, states) for home in ("earmark.hmm", "earmark.hmm", "hmmlearn.hmm")
            ]
            print(f"| {estimator}({states}) |", " | ".join(f"{process_time(code, cache):.1f}" for code in codes), "|")


def peak_megabytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return peak


def measure(shape):
    values = shape.parameters(np.random.default_rng(0))
    data = shape.data(make(hmm, shape, values))
    for name in "score", "fit":
        work = operations(hmm, shape, values, *data)[name]
        yield name, best_time(work, 1)[0], peak_megabytes(work)


def growth():
    print("\n| Ten times the data of | Call | Time, times | Peak MB, before and after |\n|---|---|---|---|")
    for shape in SHAPES[0], SHAPES[2], SHAPES[6], SHAPES[7]:
        larger = replace(
            shape, **{"sequences": 10 * shape.sequences} if shape.sequences > 1 else {"frames": 10 * shape.frames}
        )
        for (name, time_before, before), (_, time_after, after) in zip(measure(shape), measure(larger), strict=True):
            print(f"| {shape.name} | {name} | {time_after / time_before:.1f} | {before:.1f}, {after:.1f} |")


def one_long_sequence():
    shape = Shape("diagonal D=1, N=5, 1 x 10,000,000", "GaussianHMM", 5, 1, 1, 10_000_000)
    model = make(hmm, shape, shape.parameters(np.random.default_rng(0)))
    X = shape.data(model)[0]
    print(f"\n| {shape.name} | Milliseconds | Peak MB, with the result |\n|---|---|---|")
    for name in "score", "forecast", "filter", "decode", "predict_proba":
        work = partial(getattr(model, name), X)
        print(f"| {name} | {1e3 * best_time(work, 1)[0]:.0f} | {peak_megabytes(work):.0f} |")


if __name__ == "__main__":
    print(f"{machine()}.\n")
    first_calls()
    growth()
    one_long_sequence()
