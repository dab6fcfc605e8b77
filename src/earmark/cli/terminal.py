"""What the commands print with. Users' text is never read as markup."""

import json
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from types import FrameType
from typing import Any, NoReturn

import typer

import earmark
from earmark.errors import EarmarkError
from earmark.progress import Progress
from earmark.text import from_system


def print_json(value: dict[str, Any]) -> None:
    print(json.dumps(value, ensure_ascii=False, allow_nan=False))


def print_table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """A column whose name starts with ">" is aligned to the right. Nothing is cut short or wrapped."""
    from rich.cells import cell_len

    lines = [[name.removeprefix(">") for name in columns], *([printable(cell) for cell in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for number, line in enumerate(lines):
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)]
        cells = [g + c if name.startswith(">") else c + g for name, c, g in zip(columns, line, gaps, strict=True)]
        text = "  ".join(cells).rstrip()
        print(f"\033[1m{text}\033[0m" if number == 0 and sys.stdout.isatty() else text)


def printable(text: str) -> str:
    return "".join("?" if letter < " " or "\x7f" <= letter <= "\x9f" else letter for letter in text)


def print_answers(
    paths: Sequence[str],
    answers: Iterable[Any],
    as_json: bool,
    columns: Sequence[str],
    cells: Callable[[Any], list[str]],
) -> NoReturn:
    """A line for each file. Errors among the answers go to standard error, and set the exit status."""
    rows, failed = [], False
    for path, answer in zip(map(from_system, paths), answers, strict=True):
        if isinstance(answer, EarmarkError):
            print(answer, file=sys.stderr)
            failed = True
        elif as_json:
            print_json({"path": path, **vars(answer)})
        else:
            rows.append([path, *cells(answer)])
    if rows:
        print_table(["File", *columns], rows)
    raise typer.Exit(int(failed))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@contextmanager
def stopping_on_sigterm() -> Iterator[None]:
    """A service manager's signal then acts as Ctrl-C does."""

    def interrupt(_: int, frame: FrameType | None) -> None:
        handler = signal.getsignal(signal.SIGINT)  # asyncio has its own, and a background job has none
        (handler if callable(handler) else signal.default_int_handler)(signal.SIGINT, frame)

    earlier = signal.signal(signal.SIGTERM, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)


@contextmanager
def computing() -> Iterator[None]:
    """Surrounds any command that computes."""
    from earmark.compiler import on_first_compile
    from earmark.parallel import one_blas_thread

    message = "Compiling for this computer. That takes a few seconds, and happens once."
    with one_blas_thread, on_first_compile(lambda: print(message, file=sys.stderr)):
        yield


@contextmanager
def progress_bar(scheduler: str | None = None) -> Iterator[Progress]:
    """Surrounds a long job. It shows a bar on a terminal, and otherwise a line for each stage."""
    from rich import progress
    from rich.console import Console

    console, stages = Console(stderr=True), list[str]()
    columns = progress.TextColumn("{task.description}"), progress.BarColumn(), progress.TaskProgressColumn()
    bar = progress.Progress(
        *columns, progress.TimeRemainingColumn(), console=console, transient=True, disable=not console.is_terminal
    )
    task = bar.add_task("Starting", total=None)

    def report(stage: str, done: int, total: int) -> None:
        if stages[-1:] != [stage]:
            stages.append(stage)
            bar.reset(task, description=stage)
            if not console.is_terminal:
                print(f"{stage}...", file=sys.stderr)
        bar.update(task, completed=done, total=total)

    with computing(), earmark.on_cluster(scheduler), bar:
        yield report
