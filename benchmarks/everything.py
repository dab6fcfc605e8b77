"""Time and peak memory of every command and public call, small and large, cold and warm.

python benchmarks/everything.py SCRATCH_FOLDER [small] [large] [calls] [--only TEXT]

The inputs are synthetic words, made here from tones and hiss, so nothing was tuned to them and they say nothing
of accuracy. "Cold" is a first run, which compiles. Each row runs in a process of its own.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import machine

COMMANDS = [
    "train {size} -o {size}-discrete.earmark --recipe discrete",
    "train {size} -o {size}.earmark",
    "train {size} -o {size}-pretrained.earmark --recipe pretrained",
    "info {size}.earmark",
    "recognize {size}.earmark clip.wav",
    "recognize {size}-pretrained.earmark clip.wav",
    "evaluate {size}.earmark {size}",
    "evaluate {size} --folds 2 --recipe discrete --report {size}.html",
    "transcribe {size}.earmark {size}.wav",
    "listen {size}.earmark {size}.wav",
    "listen {size}-discrete.earmark {size}.wav",
]
OTHER_COMMANDS = [
    "--help",
    "demo",
    "split small.wav --word any -o split",
    "train small -o tuned.earmark --tune",
    "study teacher-student",
    "study convergence",
    "study robustness small",
]
HMM_SETUP = """
import numpy as np
from earmark import hmm
from earmark.hmm import plots
truth = hmm.GaussianHMM(6, n_iter=0, random_state=0).fit(np.random.default_rng(0).normal(size=(99, 5)) ** 3)
X = truth.sample(frames := {}, 0)[0]
counts, symbols = abs(X).astype(int) if "counts" in call else None, (X[:, :1] * 3).astype(int) % 9
"""
HMM_CALLS = [
    "hmm.GaussianHMM(6, n_iter=3, tol=0, random_state=0).fit(X)",
    "hmm.GaussianHMM(6, n_iter=3, tol=0, random_state=0).fit(lambda: np.split(X, 100))",
    "hmm.GMMHMM(6, 2, n_iter=3, tol=0, random_state=0).fit(X)",
    "hmm.CategoricalHMM(6, n_iter=3, tol=0, random_state=0).fit(symbols)",
    "hmm.PoissonHMM(6, n_iter=3, tol=0, random_state=0).fit(counts)",
    "hmm.MultinomialHMM(6, n_iter=3, tol=0, random_state=0).fit(counts)",
    "hmm.select_n_states(hmm.GaussianHMM(n_iter=3, tol=0, random_state=0), X, candidates=[2, 4])",
    *(
        f"truth.{name}(X)"
        for name in ("score", "bic", "decode", "predict_proba", "filter", "forecast", "sample_posterior")
    ),
    "truth.online_filter().push(X)",
    "truth.sample(frames)",
    "truth.save('saved.hmm'), hmm.load('saved.hmm')",
    "plots.decoding(truth, X).savefig('plot.png')",
]
SPEECH_SETUP = """
import earmark, soundfile
model, (samples, rate) = earmark.load(path := "{}.earmark"), soundfile.read("small.wav", dtype="float32")
"""
SPEECH_CALLS = [
    "earmark.load(path)",
    "model.save('copy.earmark')",
    "model.recognize('clip.wav')",
    "list(model.recognize_files(['clip.wav'] * 100))",
    "model.transcribe(samples, rate)",
    "list(model.listener(rate).events(samples[: len(samples) // 320 * 320].reshape(-1, 320)))",
]
TIMED = """
import sys, timeit
exec(sys.argv[1], names := {"call": sys.argv[2]})
print(*timeit.repeat(sys.argv[2], number=1, repeat=2, globals=names))
"""


def run(*arguments, cache=None):
    """Seconds, peak megabytes, and standard output."""
    environment, began = os.environ | ({"NUMBA_CACHE_DIR": cache} if cache else {}), time.perf_counter()
    with tempfile.TemporaryFile() as errors:
        process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE, stderr=errors, env=environment)
        output, (_, status, usage) = process.stdout.read(), os.wait4(process.pid, 0)
        if status and not errors.seek(0):
            sys.exit(errors.read().decode())
    return time.perf_counter() - began, usage.ru_maxrss / 1e3, output


def time_commands(lines, is_small):
    print("\n| Command | Cold s | Warm s | Peak MB |\n|---|---|---|---|")
    for line in lines:
        with tempfile.TemporaryDirectory() as cache:
            cold = f"{run('-m', 'earmark', *shlex.split(line), cache=cache)[0]:.1f}" if is_small else ""
            seconds, peak, _ = run("-m", "earmark", *shlex.split(line), cache=cache if is_small else None)
        print(f"| `{line}` | {cold} | {seconds:.2f} | {peak:.0f} |", flush=True)


def time_calls(calls, setup, sizes):
    print(f"\n| Call | {' | '.join(f'{size}: first ms, later ms, peak MB' for size in sizes)} |\n|---|---|---|")
    for call in calls:
        cells = []
        for size in sizes:
            _, peak, output = run("-c", TIMED, setup.format(size), call)
            cells.append("{:,.0f}, {:,.1f}, {:,.0f}".format(*(1e3 * float(each) for each in output.split()), peak))
        print(f"| `{call}` | {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=["small", "large", "calls"])
    parser.add_argument("--only", default="", help="just the rows that hold this text")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    os.chdir(options.folder)
    print(f"{machine()}.")

    def chosen(lines):
        return [line for line in lines if options.only in line]

    for size, words, takes, minutes in ("small", 10, 3, 1), ("large", 300, 134, 60):
        if size in options.parts:
            if not Path(f"{size}.wav").exists():
                run(Path(__file__).with_name("synthetic.py"), size, *map(str, (words, takes, minutes)))
            lines = [line.format(size=size) for line in COMMANDS] + OTHER_COMMANDS * (size == "small")
            time_commands(chosen(lines), size == "small")
    if "calls" in options.parts:
        time_calls(chosen(HMM_CALLS), HMM_SETUP, [10_000, 10_000_000])
        time_calls(chosen(SPEECH_CALLS), SPEECH_SETUP, ["small", "large"])


if __name__ == "__main__":
    main()
