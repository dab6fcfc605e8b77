"""The convergence report."""

from itertools import product

import numpy as np

from earmark.report import drawing
from earmark.report.drawing import DARK, GREY, LIGHT, draw
from earmark.report.page import Report
from earmark.studies import Convergence
from earmark.studies.convergence import SMALL_START, STARTS, Run
from earmark.studies.teacher import PSEUDO_COUNT

_LOOKS = {"teacher": (DARK, "-", "o"), "random": (LIGHT, "--", "s")}
_STUCK = 0.005  # nats a training symbol behind the start from the teacher


def convergence_report(study: Convergence) -> Report:
    report, longest = Report("Where does Baum-Welch end up?", _findings(study)), study.lengths[-1]
    _add_likelihoods(report, study)
    _add_distances(report, study)

    report.heading(f"The models after {longest:,} symbols")
    runs = {f"From {start}": _typical(study.select(longest, start)) for start in STARTS}
    models = {"Teacher": study.teacher} | {name: run.model for name, run in runs.items()}
    report.figure(drawing.models_side_by_side(models), "The median repeat, with states paired with the teacher's.")
    samples = {"Teacher": study.teacher_sample} | {name: run.sample for name, run in runs.items()}
    report.figure(drawing.sequences(samples), "A sequence sampled from each.")

    report.heading("A transition that starts at zero")
    report.text("Baum-Welch multiplies each probability by a factor.", report.findings[-1])
    with draw(3.2) as picture:
        picture.ax.plot(study.from_small, "s--", color=LIGHT, label=f"Started at {SMALL_START:g}")
        picture.ax.plot(study.from_zero, "o-", color=DARK, label="Started at 0")
        picture.ax.axhline(study.teacher.transmat_[study.move], color=GREY, linestyle=":", label="Teacher")
        picture.ax.set(xlabel="Iteration", ylabel="P({} to {})".format(*study.move))
        drawing.legend(picture.ax)
    report.figure(picture, "Only the transitions are trained here, with no pseudo-count.")
    steps = enumerate(zip(study.from_zero, study.from_small, strict=True))
    report.sheet("zero", ["iteration", "from_zero", "from_small"], [[number, *values] for number, values in steps])

    report.heading("Method")
    report.text(
        f"For each training length, each of {len(study.select(longest, 'random'))} repeats draws one sequence from the",
        "teacher. A student of the teacher's size trains on it twice, from the teacher's matrices and from random",
        f"ones, for {len(study.from_zero) - 1} iterations. Its start probabilities stay uniform, and a pseudo-count of",
        f"{PSEUDO_COUNT} is added to every transition and emission. All are tested on the same {study.test_length:,}",
        "symbols. The distance is the share of a row's probability that is misplaced, averaged over the rows of both",
        f"matrices once states are paired. Seed: {study.seed}.",
    )
    return report


def _typical(runs: list[Run]) -> Run:
    return sorted(runs, key=lambda run: run.distance)[len(runs) // 2]


def _median_distance(study: Convergence, length: int, start: str) -> float:
    return float(np.median([run.distance for run in study.select(length, start)]))


def _findings(study: Convergence) -> list[str]:
    ends = study.lengths[0], study.lengths[-1]
    findings = []
    for start in STARTS:
        few, many = (_median_distance(study, length, start) for length in ends)
        finding = f"From a {start} start" if start == "random" else "From the teacher's own parameters"
        finding += f", training ends a median {few:.1%} from the teacher with {ends[0]:,} symbols"
        if ends[1] > ends[0]:
            finding += f" and {many:.1%} with {ends[1]:,}" + (", so more data did not help" * (many >= few))
        findings.append(finding + ".")
    informed, blind = ([run for run in study.runs if run.start == start] for start in STARTS)
    stuck = sum(a.train[-1] - b.train[-1] > _STUCK for a, b in zip(informed, blind, strict=True))
    worse = sum(run.train[-1] > run.train[0] and run.test[-1] < run.test[0] for run in informed)
    stayed = "stayed exactly zero" if not study.from_zero.any() else "did not stay zero, against the textbook"
    return [
        *findings,
        f"{stuck} of {len(blind)} random starts ended more than {_STUCK} nats a symbol behind the teacher start. "
        f"In {worse} of {len(informed)} teacher starts, training likelihood rose while test likelihood fell.",
        f"A transition started at zero {stayed}; started at {SMALL_START:g} it ended at {study.from_small[-1]:.4f} "
        f"(the teacher has {study.teacher.transmat_[study.move]:.4f}).",
    ]


def _add_likelihoods(report: Report, study: Convergence) -> None:
    report.heading("Likelihood by iteration")
    with draw(4.8, 2, len(study.lengths), sharex=True) as picture:
        for length, (above, below) in zip(study.lengths, picture.axes.T, strict=True):
            for start, (colour, style, _) in _LOOKS.items():
                for run in study.select(length, start):
                    label = f"From {start}" if not run.repeat else None
                    above.plot(run.train, style, color=colour, linewidth=1)
                    below.plot(run.test, style, color=colour, linewidth=1, label=label)
            below.axhline(study.teacher_test, color="k", linestyle=":", label="Teacher")
            above.set_title(f"{length:,} training symbols")
            below.set_xlabel("Iteration")
            drawing.legend(below)
        for row, side in zip(picture.axes, ("Training", "Test"), strict=True):
            limits = [limit for ax in row for limit in ax.get_ylim()]
            for ax in row:
                ax.set(ylabel=f"{side} (nats a symbol)", ylim=(min(limits), max(limits)))
    report.figure(picture, "Log-likelihood, one line for each repeat.")
    rows = [
        [r.length, r.start, r.repeat + 1, n, r.train[n], r.test[n]] for r in study.runs for n in range(len(r.train))
    ]
    report.sheet("iterations", ["length", "start", "repeat", "iteration", "train", "test"], rows)


def _add_distances(report: Report, study: Convergence) -> None:
    report.heading("Distance from the teacher")
    with draw(3.2) as picture:
        for start, (colour, style, marker) in _LOOKS.items():
            medians = [100 * _median_distance(study, length, start) for length in study.lengths]
            picture.ax.plot(study.lengths, medians, style + marker, color=colour, label=f"From {start}")
            points = np.transpose([(run.length, 100 * run.distance) for run in study.runs if run.start == start])
            picture.ax.plot(*points, marker, color=colour, fillstyle="none", alpha=0.6)
        picture.ax.set(xscale="log", xlabel="Training symbols", ylabel="Probability misplaced (%)", ylim=(0, None))
        picture.ax.set_xticks(study.lengths, [f"{length:,}" for length in study.lengths])
        picture.ax.minorticks_off()
        drawing.legend(picture.ax)
    report.figure(picture, "Lines are medians; hollow marks are single repeats.")
    rows = []
    for length, start in product(study.lengths, STARTS):
        runs = study.select(length, start)
        gaps = np.median(
            [(run.train[-1] - run.teacher_train, run.test[-1] - study.teacher_test) for run in runs], axis=0
        )
        rows.append(
            [f"{length:,}", start, f"{_median_distance(study, length, start):.1%}", *(f"{gap:+.4f}" for gap in gaps)]
        )
    report.table([">Symbols", "Start", ">Distance", ">Training, over the teacher", ">Test, over the teacher"], rows)
    cells = [[run.length, run.start, run.repeat + 1, run.distance] for run in study.runs]
    report.sheet("distances", ["length", "start", "repeat", "distance"], cells)
