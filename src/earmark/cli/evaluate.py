"""`earmark evaluate`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import earmark
from earmark.cli import options
from earmark.cli.terminal import counted, print_json, print_table, progress_bar

_USUAL_RATE = 0.5  # false alarms an hour
_FEWEST_ALARMS = 3  # if none is seen where so many are allowed, the rate is kept with 95% confidence
_SHOWN = 30  # rows of a table that can grow long; --json has them all


def evaluate(
    paths: Annotated[list[Path], typer.Argument(metavar="[MODEL] CORPUS", help=options.CORPUS_HELP)],
    folds: Annotated[
        int | None, typer.Option(metavar="K", help="With no model: train K times, each with a part held out.")
    ] = None,
    recipe: options.Recipe = None,
    states: options.States = None,
    symbols: options.Symbols = None,
    effort: options.Effort = None,
    encoder: options.Encoder = None,
    sensitivity: options.Sensitivity = None,
    seed: options.Seed = 0,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Also write a report, which holds the worst recordings.")
    ] = None,
    false_alarms: Annotated[
        float | None,
        typer.Option(
            metavar="PER_HOUR", min=0, help="Listen to the recordings whole, and find the sensitivity for this rate."
        ),
    ] = None,
) -> None:
    """Measure a model on labelled recordings, or cross-validate a corpus.

    Long recordings with labels are also listened to whole, for misses against false alarms an hour.
    """
    if len(paths) != (2 if folds is None else 1):
        raise typer.BadParameter("Give a MODEL and a CORPUS, or a CORPUS and --folds K.")
    if folds is None and (recipe or states or symbols or effort or scheduler):
        raise typer.BadParameter("Training options go with --folds: a model has its own.")
    if false_alarms is not None:
        if folds is not None or report:
            raise typer.BadParameter("--false-alarms goes with a MODEL, and with no report.")
        with progress_bar() as progress:
            heard = earmark.evaluate_stream(earmark.load(paths[0], encoder), paths[1], progress=progress)
        return print_json(_stream_as_json(heard, false_alarms)) if json else _print_stream(heard, false_alarms)
    if report:
        options.check_report(report)
    with progress_bar(scheduler) as progress:
        if folds is None:
            result = earmark.evaluate(
                earmark.load(paths[0], encoder).with_sensitivity(sensitivity), paths[1], progress=progress
            )
        else:
            chosen: dict[str, Any] = {"states": options.number_or_word(states), "symbols": symbols, "seed": seed}
            chosen |= {"effort": effort, "encoder": encoder, "sensitivity": sensitivity}
            result = earmark.cross_validate(paths[0], folds, recipe, progress=progress, **chosen)
        is_long = folds is None and not result.unreadable and any(trial.take.span for trial in result.trials)
        stream = earmark.evaluate_stream(result.trials[0].model, paths[1], progress=progress) if is_long else None
        if report:
            from earmark.report.evaluation import evaluation_report
            from earmark.studies.diagnosis import diagnose

            written = evaluation_report(diagnose(result, seed=seed, progress=progress)).write(report, paths)
            print(f"Wrote {', '.join(map(str, written))}.", file=sys.stderr)
    if json:
        print_json(_as_json(result) | ({"listening": _stream_as_json(stream, _USUAL_RATE)} if stream else {}))
    else:
        _print(result)
        if stream:
            print()
            _print_stream(stream, _USUAL_RATE)
    for line in result.unreadable:
        print(line, file=sys.stderr)
    raise typer.Exit(int(bool(result.unreadable)))


def _as_json(result: earmark.Evaluation) -> dict[str, Any]:
    return {
        "accuracy": result.accuracy,
        "interval": result.interval,
        "takes": len(result.trials),
        "held_out": result.held_out,
        "by_word": {word: vars(tally) for word, tally in result.by_word.items()},
        "by_speaker": {speaker: vars(tally) for speaker, tally in result.by_speaker.items()},
        "confusions": [{"said": said, "heard": heard, "count": count} for said, heard, count in result.confusions],
        "mistakes": [{"path": str(t.take.path), "said": t.take.word, "heard": t.answer.best} for t in result.mistakes],
        "missed": result.missed,
        "other_words": len(result.others),
        "falsely_accepted": result.falsely_accepted if result.others else None,
        "unreadable": result.unreadable,
    }


def _print(result: earmark.Evaluation) -> None:
    (low, high), total = result.interval, len(result.trials)
    right = total - len(result.mistakes)
    print(f"Accuracy {result.accuracy:.1%} ({right:,} of {total:,}); 95% interval {low:.1%} to {high:.1%}.")
    if result.held_out == "speakers":
        print("Each take was tested on a model that had not heard its speaker.")
    if result.held_out == "takes":
        print("Takes were held out, not speakers, as two speakers are not known. New voices will do worse.")
    print(f"Missed, as wrong or rejected: {result.missed:.1%}.")
    if result.others:
        print(f"Accepted, of {counted(len(result.others), 'take')} of other words: {result.falsely_accepted:.1%}.")
    for title, tallies in ("Word", result.by_word), ("Speaker", result.by_speaker):
        worst_first = sorted(tallies.items(), key=lambda item: item[1].accuracy)
        rows = [[name, f"{tally.accuracy:.1%}", f"{tally.right}/{tally.total}"] for name, tally in worst_first]
        _section([title, ">Accuracy", ">Right"], rows)
    confusions = [[said, heard or "(silence)", str(count)] for said, heard, count in result.confusions]
    _section(["Said", "Heard", ">Times"], confusions)
    mistakes = [[str(trial.take.path), trial.take.word, trial.answer.best or "(silence)"] for trial in result.mistakes]
    _section(["File", "Said", "Heard"], mistakes)


def _stream_as_json(result: earmark.StreamEvaluation, rate: float) -> dict[str, Any]:
    wanted = {"wanted_rate": rate, "sensitivity": result.sensitivity_for(rate)}
    return {"hours": result.hours, "said": result.said, "points": [each._asdict() for each in result.points], **wanted}


def _print_stream(result: earmark.StreamEvaluation, rate: float) -> None:
    print(f"Listening to {result.hours * 60:,.1f} minutes, with {counted(result.said, 'word')} said:")
    rows = [
        [f"{level:g}", "" if missed is None else f"{missed:.1%}", str(count), f"{hourly:.2f}"]
        for level, missed, count, hourly in result.points
    ]
    print_table([">Sensitivity", ">Missed", ">False alarms", ">An hour"], rows)
    if (best := result.sensitivity_for(rate)) is None:
        print(f"No sensitivity keeps to {rate:g} false alarms an hour. Add the sounds that cause them as _other_.")
    else:
        print(f"For at most {rate:g} false alarms an hour here, the highest sensitivity is {best:g}.")
    if 0 < rate * result.hours < _FEWEST_ALARMS:
        print(f"To be fairly sure of such a rate takes about {_FEWEST_ALARMS / rate:,.1f} hours of sound.")


def _section(columns: list[str], rows: list[list[str]]) -> None:
    if rows:
        print()
        print_table(columns, rows[:_SHOWN])
    if len(rows) > _SHOWN:
        print(f"... and {len(rows) - _SHOWN:,} more; --json lists them all.")
