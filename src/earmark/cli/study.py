"""`earmark study`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from earmark.cli import options
from earmark.cli.terminal import progress_bar

if TYPE_CHECKING:
    from earmark.report.page import Report

app = typer.Typer(no_args_is_help=True, help="Run an experiment, and write it up as a page with its numbers as CSV.")

Output = Annotated[Path, typer.Option("--output", "-o", metavar="FILE.html", help="Where to write the report.")]
Teacher = Annotated[
    Path | None, typer.Option(metavar="FILE", help="JSON with transmat and emissionprob, or a saved CategoricalHMM.")
]
TestLength = Annotated[int, typer.Option(help="Symbols in the test sequence.")]


def _finish(report: Report, output: Path, *inputs: Path | None) -> None:
    print(*report.findings, sep="\n")
    page, *sheets = report.write(output, filter(None, inputs))
    print(f"\nThe report is {page}, and its numbers are in {', '.join(map(str, sheets))}.")


@app.command()
def teacher_student(
    sequences: Annotated[
        Path | None,
        typer.Argument(metavar="[SEQUENCES]", help="Your own symbol sequences, one a line, in place of a teacher."),
    ] = None,
    teacher: Teacher = None,
    states: Annotated[str, typer.Option(metavar="LIST", help="The students' sizes.")] = "1-13",
    train_length: Annotated[int, typer.Option(help="Symbols in the training sequence.")] = 500,
    test_length: TestLength = 15_000,
    runs: Annotated[int, typer.Option(help="How many times to repeat the experiment.")] = 5,
    seed: options.Seed = 0,
    scheduler: options.Scheduler = None,
    output: Output = Path("teacher-student.html"),
) -> None:
    """How many states? Train students of growing size on a known teacher's output, or on your own sequences."""
    if sequences and teacher:
        raise typer.BadParameter("Give SEQUENCES or --teacher, not both.")
    options.check_report(output)
    with progress_bar(scheduler) as progress:
        from earmark import studies
        from earmark.report.sizes import sizes_report, teacher_student_report

        if sequences:
            report = sizes_report(studies.size_curves(sequences, options.numbers(states), runs, seed, progress))
        else:
            model, sizes = studies.read_teacher(teacher) if teacher else None, options.numbers(states)
            report = teacher_student_report(
                studies.teacher_student(model, sizes, train_length, test_length, runs, seed, progress)
            )
    _finish(report, output, sequences, teacher)


@app.command()
def convergence(
    teacher: Teacher = None,
    lengths: Annotated[str, typer.Option(metavar="LIST", help="The training sizes.")] = "100,500,2500,12500",
    repeats: Annotated[int, typer.Option(help="Samples of each size.")] = 5,
    iterations: Annotated[int, typer.Option(help="Iterations of Baum-Welch.")] = 60,
    test_length: TestLength = 15_000,
    seed: options.Seed = 0,
    scheduler: options.Scheduler = None,
    output: Output = Path("convergence.html"),
) -> None:
    """Where does Baum-Welch end up, from the teacher's parameters and from random ones?"""
    options.check_report(output)
    with progress_bar(scheduler) as progress:
        from earmark import studies
        from earmark.report.convergence import convergence_report

        model, sizes = studies.read_teacher(teacher) if teacher else None, options.numbers(lengths)
        report = convergence_report(studies.convergence(model, sizes, repeats, iterations, test_length, seed, progress))
    _finish(report, output, teacher)


@app.command()
def robustness(
    corpus: options.Corpus,
    test: Annotated[Path | None, typer.Option(metavar="CORPUS", help="Test on this, not on held-out speakers.")] = None,
    states: Annotated[str, typer.Option(metavar="LIST", help="The values of N, at M = 32.")] = "12-24:2,32,48",
    symbols: Annotated[str, typer.Option(metavar="LIST", help="The values of M, at N = 20.")] = "16-32:2,64,128,256",
    grid: Annotated[bool, typer.Option("--grid", help="Try every N with every M.")] = False,
    noise: Annotated[
        float, typer.Option(metavar="DB", min=-20, max=60, help="How far the speech is above the added noise.")
    ] = 20,
    seed: options.Seed = 0,
    scheduler: options.Scheduler = None,
    output: Output = Path("robustness.html"),
) -> None:
    """How do the discrete recipe's accuracy, margins and size depend on its states (N) and symbols (M)?"""
    options.check_report(output)
    with progress_bar(scheduler) as progress:
        from earmark import studies
        from earmark.report.robustness import robustness_report

        sizes = options.numbers(states), options.numbers(symbols)
        report = robustness_report(studies.robustness(corpus, test, *sizes, grid, noise, seed, progress))
    _finish(report, output, corpus, test)
