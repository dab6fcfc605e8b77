"""The robustness report."""

from collections.abc import Callable

import numpy as np

from earmark.arrays import Floats
from earmark.report import drawing
from earmark.report.drawing import DARK, GREY, LIGHT, draw
from earmark.report.page import Report
from earmark.studies import Robustness, claims
from earmark.studies.intervals import RESAMPLES
from earmark.studies.robustness import USUAL_STATES, USUAL_SYMBOLS, Setting

_NEAR_POINTS = 1.0


def robustness_report(study: Robustness) -> Report:
    judged = claims.judge_claims(study)
    report = Report("How many states and symbols do these words need?", _findings(study, judged))
    _add_rates(report, study)

    report.heading("The claims, tested on these recordings")
    report.text(
        "Liu, Wang and Wu reported these for 32 Mandarin words, with 40 training and 12 test speakers and a rate of",
        "100%. N is the number of states in a word and M the number of symbols; P1 and P2 are the best and",
        "second-best log-likelihoods.",
    )
    rows = [[c.statement, c.verdict, c.measure, "" if c.estimate is None else f"{c.estimate:.2f}"] for c in judged]
    report.table(["Claim", "Verdict", "What was measured", ">Result (95% interval)"], rows)
    cells = [
        [c.statement, c.verdict, c.measure, *(vars(c.estimate).values() if c.estimate else [""] * 3)] for c in judged
    ]
    report.sheet("claims", ["claim", "verdict", "measure", "value", "low", "high"], cells)
    _add_words(report, study)

    report.heading("Method")
    report.text(
        f"Each setting trains the discrete recipe afresh on {study.training_takes:,} takes of {len(study.words)}",
        f"words, and tests it on {len(study.labels):,} takes from {study.split}. Storage is the size of the model",
        f"file. The noise is synthetic pink noise, {study.noise_db:g} dB below the speech. Intervals come from",
        f"{RESAMPLES:,} bootstrap resamples of the test {'speakers' if claims.resamples_speakers(study) else 'takes'};",
        "they leave out the luck of training. A trend is the rise of a line fitted against the logarithm of the size.",
        "A claim of growth holds if its whole interval is above zero, and is contradicted if all of it is below. A",
        f"claim of flatness holds if the interval lies within {claims.FLAT_POINTS} points ({claims.FLAT_PERCENT}% for",
        f"the variance), and is contradicted by a larger change whose interval leaves out zero. Seed: {study.seed}.",
    )
    return report


def _name(setting: Setting) -> str:
    return f"N = {setting.states}, M = {setting.symbols} ({setting.rate:.1%} right in {setting.storage:,} bytes)"


def _findings(study: Robustness, judged: list[claims.Claim]) -> list[str]:
    best = max(study.settings, key=lambda each: (each.rate, -each.storage))
    near = [each for each in study.settings if each.rate >= best.rate - _NEAR_POINTS / 100]
    smallest = min(near, key=lambda each: each.storage)
    findings = [
        f"The best setting is {_name(best)}, on {len(study.labels):,} takes from {study.split}.",
        f"The smallest within a point of it is {_name(smallest)}. " * (smallest is not best)
        + f"The default is {_name(study.usual)}.",
    ]
    verdicts = [claim.verdict for claim in judged]
    counts = ", ".join(f"{verdicts.count(kind)} {kind.removesuffix('s')}" for kind in dict.fromkeys(sorted(verdicts)))
    findings.append(f"Of {len(judged)} published claims: {counts}.")
    wrong = [claim.statement for claim in judged if claim.verdict == "contradicted"]
    return findings + [f"These recordings contradict the claim that {text[0].lower()}{text[1:]}." for text in wrong]


def _add_rates(report: Report, study: Robustness) -> None:
    report.heading("Accuracy against storage")
    sweeps = [
        (f"N varies, M = {USUAL_SYMBOLS}", study.by_states, "states", LIGHT, "s--", -13),
        (f"M varies, N = {USUAL_STATES}", study.by_symbols, "symbols", DARK, "o-", 7),
    ]
    with draw(4.3) as picture:
        if rest := [s for s in study.settings if s.states != USUAL_STATES and s.symbols != USUAL_SYMBOLS]:
            picture.ax.plot(
                [s.storage / 1e3 for s in rest], [100 * s.rate for s in rest], "+", color=GREY, label="Other pairs"
            )
        for label, settings, size, colour, style, offset in sweeps:
            points = [(each.storage / 1e3, 100 * each.rate) for each in settings]
            picture.ax.plot(*np.transpose(points), style, color=colour, label=label)
            for each, point in zip(settings, points, strict=True):
                picture.ax.annotate(
                    getattr(each, size),
                    point,
                    (0, offset),
                    textcoords="offset points",
                    ha="center",
                    size=9,
                    color=colour,
                )
        picture.ax.set(xscale="log", xlabel="Model file (kB)", ylabel="Right (%)")
        picture.ax.xaxis.set(major_formatter="{x:g}", minor_formatter=lambda x, _: f"{x:g}" * (f"{x:g}"[0] in "235"))
        picture.ax.margins(y=0.12)
        picture.ax.yaxis.set_major_formatter(lambda rate, _: f"{rate:g}" * (0 <= round(rate) <= 100))
        drawing.legend(picture.ax)
    report.figure(picture, "Each point is labelled with its N or M.")
    weights, rows, cells = claims.weights_for(study), [], []
    for each in study.settings:
        rate, noisy = claims.rate_of(each, weights), 100 * each.right_in_noise.mean()
        means = each.margin.mean(), each.signed_margin.mean(), each.best.mean()
        rows.append(
            [each.states, each.symbols, f"{each.storage:,}", *(f"{value:.1f}" for value in (rate, noisy, *means))]
        )
        cells.append([each.states, each.symbols, each.storage, rate.value, rate.low, rate.high, noisy, *means])
    report.table([">N", ">M", ">Bytes", ">Right (%)", ">In noise (%)", ">P1 − P2", ">Signed margin", ">Mean P1"], rows)
    columns = "states symbols bytes rate rate_low rate_high rate_in_noise margin signed_margin mean_p1"
    report.sheet("settings", columns.split(), cells)


def _add_words(report: Report, study: Robustness) -> None:
    report.heading("Word by word")
    words = [study.words[word] for word in study.tested]
    quantities: dict[str, Callable[[Setting], Floats]] = {
        "Margin P1 − P2": lambda each: study.word_means(each.margin),
        "Signed margin": lambda each: study.word_means(each.signed_margin),
        "Mean of P1": lambda each: study.word_means(each.best),
        "Variance of P1": lambda each: study.word_variances(each.best),
    }
    report.text(
        "A wrong answer also has a positive P1 − P2, so the signed margin stands beside it: the true word's",
        "log-likelihood less the best other word's, which is negative for a mistake.",
    )
    sweeps = [
        ("N", "states", study.by_states, f"M = {USUAL_SYMBOLS}"),
        ("M", "symbols", study.by_symbols, f"N = {USUAL_STATES}"),
    ]
    drawn = np.sort(np.argsort(study.word_means(study.usual.right), kind="stable")[: drawing.MOST_WORDS])
    labels = [words[number] for number in drawn]
    if len(drawn) < len(words):
        report.text(f"The figures show the {len(drawn)} weakest words. The tables have them all.")
    for name, quantity in quantities.items():
        with draw(0.6 + drawing.height_for(labels), columns=len(sweeps)) as picture:
            for (letter, size, settings, fixed), ax in zip(sweeps, picture.axes[0], strict=True):
                for number, each in enumerate(settings):
                    style = drawing.series_style(number, len(settings))
                    ax.plot(quantity(each)[drawn], range(len(drawn)), label=getattr(each, size), **style)
                drawing.label_words(ax, labels)
                ax.set_xlabel(name)
                drawing.legend(ax, 5, f"{letter}, at {fixed}")
        report.figure(picture, f"{name} for each word, with a curve for each number of states, and of symbols.")
    bests = [
        [
            getattr(settings[best], size)
            for best in np.argmax([study.word_means(each.signed_margin) for each in settings], axis=0)
        ]
        for _, size, settings, _ in sweeps
    ]
    report.table(
        ["Word", ">N with the largest signed margin", ">M with the largest signed margin"],
        zip(words, *bests, strict=True),
    )
    cells = [
        [each.states, each.symbols, word, *values]
        for each in study.settings
        for word, *values in zip(
            words, 100 * study.word_means(each.right), *(q(each) for q in quantities.values()), strict=True
        )
    ]
    rows = [[*row[:3], *(f"{value:.1f}" for value in row[3:])] for row in cells]
    report.table(
        [">N", ">M", "Word", ">Right (%)", *(f">{name}" for name in quantities)], rows, "Every word at every setting"
    )
    report.sheet(
        "words", ["states", "symbols", "word", "rate", "margin", "signed_margin", "mean_p1", "variance_p1"], cells
    )
