"""The teacher-student report, and its curves for a user's own sequences."""

from itertools import product

import numpy as np

from earmark.report import drawing
from earmark.report.drawing import DARK, GREY, LIGHT, draw
from earmark.report.page import Report
from earmark.studies import SizeCurves, TeacherStudent, sizes
from earmark.studies.teacher import PSEUDO_COUNT, distance
from earmark.studies.teacher_student import PURE_SHARE, UNUSED_SHARE, Role


def sizes_report(curves: SizeCurves) -> Report:
    report = Report("How many states do these sequences need?", _findings(curves))
    _add_curves(report, curves)
    total, shown = sum(len(part) for side in curves.splits[0] for part in side), curves.alphabet[:40]
    _add_method(
        report,
        curves,
        f"The file holds {total:,} symbols of {len(curves.alphabet)} kinds",
        f"({' '.join(shown)}{' ...' * (len(shown) < len(curves.alphabet))}). Each of {len(curves.splits)} runs tests",
        "on a different part and trains on the rest. Too few sequences to share out are first cut into stretches.",
    )
    return report


def teacher_student_report(study: TeacherStudent) -> Report:
    curves, states, oversized = study.curves, study.teacher.n_components, study.oversized.n_components
    findings = _findings(curves)
    findings[0] += " " + _against_teacher(study)
    report = Report("Teacher and student: how many states?", [*findings, _overfitting(study)])

    report.heading("What the teacher produces")
    samples = {f"Run {run}": sample for run, sample in enumerate(study.samples[:3], 1)}
    report.figure(drawing.sequences(samples), "The start of the training sequences. A student sees only the symbols.")
    _add_curves(report, curves, (study.teacher_train.mean(), study.teacher_test.mean()))

    report.heading("A student of the teacher's size")
    report.text(
        "The order of a model's states is arbitrary, so the student's are first paired with the teacher's.",
        f"On average, {distance(study.student, study.teacher):.1%} of each row's probability is then misplaced.",
    )
    report.figure(
        drawing.models_side_by_side({"Teacher": study.teacher, "Student": study.student}), "From the first run."
    )

    report.heading(f"A student of {oversized} states")
    names = [_role(role, study.roles) for role in study.roles]
    counts = [sum(name.startswith(kind) for name in names) for kind in ("clone", "unused", "mixed")]
    report.text(
        f"In the first run, its {oversized} states for the teacher's {states} include",
        "{} clones, {} unused and {} mixed.".format(*counts),
        _overfitting(study),
    )
    rows = [
        [n, name, f"{r.share:.1%}", r.follows, f"{r.purity:.0%}"]
        for n, (r, name) in enumerate(zip(study.roles, names, strict=True))
    ]
    report.table([">State", "Role", ">Share of test time", ">Nearest teacher state", ">Time spent in it"], rows)
    report.figure(
        drawing.models_side_by_side({"Teacher": study.teacher, "Student": study.oversized}),
        f"States are sorted by the teacher state that they follow. One is unused below {UNUSED_SHARE:.0%} of the time, "
        f"and mixed if under {PURE_SHARE:.0%} of its time falls in one teacher state.",
    )
    models = {"teacher": study.teacher, "student": study.student, "oversized": study.oversized}
    cells = [
        [name, matrix, *place, value]
        for (name, model), matrix in product(models.items(), ("transmat", "emissionprob"))
        for place, value in np.ndenumerate(getattr(model, f"{matrix}_"))
    ]
    report.sheet("matrices", ["model", "matrix", "row", "column", "probability"], cells)
    train, test = (len(side[0]) for side in curves.splits[0])
    _add_method(
        report,
        curves,
        f"Each of {len(curves.splits)} runs draws {train:,} training and {test:,} test symbols from the teacher.",
    )
    return report


def _findings(curves: SizeCurves) -> list[str]:
    best, train, test = curves.best_by_run, curves.train.mean(axis=1), curves.test.mean(axis=1)
    agreement = f"All {len(best)} runs agree on {best[0]}" if len(set(best)) == 1 else "The runs do not all agree"
    peak, largest = curves.sizes[test.argmax()], curves.sizes[-1]
    if peak == largest:
        shape = f"Test likelihood is highest at the largest size, {largest}: no overfitting shows, so try more states."
    else:
        fall = test.max() - test[-1]
        shape = f"Test likelihood peaks at {peak} states, and is {fall:.3f} nats a symbol lower at {largest}."
    if dips := [str(size) for size, step in zip(curves.sizes[1:], np.diff(train), strict=True) if step < -1e-3]:
        fit = f"Against the textbook, training likelihood dips at {', '.join(dips)} states: local optima, or the prior."
    else:
        fit = f"Training likelihood changes by {train[-1] - train[0]:+.3f} over the sizes and never dips."
    return [
        f"Recommended number of states: {curves.recommended}.",
        f"{agreement}: their best sizes are {', '.join(map(str, best))}.",
        f"{shape} {fit}",
    ]


def _against_teacher(study: TeacherStudent) -> str:
    states = study.teacher.n_components
    if study.recommended == states:
        return "That is the teacher's own size."
    if study.recommended < states:
        return f"The teacher has {states}, which this much data does not reveal."
    return f"The teacher has only {states}: here spare states helped training more than they hurt."


def _overfitting(study: TeacherStudent) -> str:
    train, test = study.oversized_gain
    if test.high < 0:
        verdict = "overfits"
    else:
        verdict = "does better, against the textbook" if test.low > 0 else "shows no clear overfitting"
    return (
        f"The student of {study.oversized.n_components} states {verdict}: "
        f"beside one of {study.teacher.n_components}, it scores {train.value:+.3f} nats a symbol in training "
        f"and {test:+.3f} in test."
    )


def _role(role: Role, roles: list[Role]) -> str:
    if not role.is_copy:
        return "unused" if role.is_unused else "mixed"
    copies = sum(other.is_copy and other.follows == role.follows for other in roles)
    return f"{'clone' if copies > 1 else 'only copy'} of teacher state {role.follows}"


def _add_curves(report: Report, curves: SizeCurves, teacher: tuple[float, float] | None = None) -> None:
    report.heading("Bias and variance")
    with draw(4.4) as picture:
        sides = [("Training", curves.train, LIGHT, "s--", ":"), ("Test", curves.test, DARK, "o-", "-.")]
        for number, (name, values, colour, style, level_style) in enumerate(sides):
            picture.ax.fill_between(
                curves.sizes, values.min(axis=1), values.max(axis=1), color=colour, alpha=0.15, linewidth=0
            )
            picture.ax.plot(curves.sizes, values.mean(axis=1), style, color=colour, label=name)
            if teacher:
                picture.ax.axhline(
                    teacher[number], color=colour, linestyle=level_style, label=f"Teacher, {name.lower()}"
                )
        picture.ax.axvline(curves.recommended, color=GREY, linewidth=0.7, label="Recommended")
        picture.ax.set(
            xlabel="States",
            ylabel="Log-likelihood per symbol (nats)",
            xticks=curves.sizes[:: 1 + len(curves.sizes) // 14],
        )
        drawing.legend(picture.ax)
    report.figure(picture, "Lines are means over the runs; bands reach from the lowest run to the highest.")
    rows = [
        [
            size,
            count,
            *(f"{side.mean():.4f} ± {side.std(ddof=1):.4f}" for side in (train, test)),
            curves.best_by_run.count(size) or "",
        ]
        for size, count, train, test in zip(curves.sizes, curves.parameters, curves.train, curves.test, strict=True)
    ]
    report.table(
        [">States", ">Free parameters", ">Training, mean ± s.d.", ">Test, mean ± s.d.", ">Runs where best"], rows
    )
    cells = [
        [curves.sizes[n], curves.parameters[n], run + 1, train, curves.test[n, run], *(teacher or ())]
        for (n, run), train in np.ndenumerate(curves.train)
    ]
    levels = ["teacher_train_mean", "teacher_test_mean"] if teacher else []
    report.sheet("curves", ["states", "parameters", "run", "train", "test", *levels], cells)


def _add_method(report: Report, curves: SizeCurves, *data: str) -> None:
    report.heading("Method")
    report.text(
        *data,
        f"A student is the best, on its training data, of {sizes.RESTARTS} random starts of Baum-Welch, each run until",
        f"it gains under {sizes.TOLERANCE:g} nats a symbol or for {sizes.MOST_ITERATIONS} iterations. So that no test",
        f"sequence is impossible, its start probabilities stay uniform and a pseudo-count of {PSEUDO_COUNT} is added",
        "to every transition and emission. With N states and M symbols it has N(N − 1) + N(M − 1) free parameters.",
        "The recommended size is the smallest whose mean test likelihood is within one standard error of the best",
        f"size's. Brackets hold 95% intervals over the runs. Seed: {curves.seed}.",
    )
