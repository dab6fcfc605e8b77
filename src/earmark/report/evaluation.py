"""The report on an evaluation, for any recipe."""

from collections import Counter

import numpy as np

from earmark.audio import spectrum
from earmark.audio.sound import RATE, Sound
from earmark.audio.wav import as_wav
from earmark.hmm.plots import heat_map
from earmark.report import drawing
from earmark.report.drawing import DARK, GREY, LIGHT, draw
from earmark.report.page import Report
from earmark.speech.evaluation import Evaluation
from earmark.studies.diagnosis import Case, Diagnosis

_SILENCE, _REST = "(silence)", "(another)"
_MOST_OTHERS = 4  # words that are drawn only because they were heard
_MOST_SECONDS = 15
_BANDS, _HIGHEST_HZ = 64, 7600.0


def evaluation_report(diagnosis: Diagnosis) -> Report:
    result = diagnosis.evaluation
    report = Report("How well are these words recognised?", _findings(diagnosis))
    weakest = sorted(result.by_word, key=lambda word: result.by_word[word].accuracy)
    _add_confusions(report, result, words := sorted(weakest[: drawing.MOST_WORDS]))
    _add_margins(report, result, words)
    _add_noise(report, diagnosis)
    _add_rejection(report, diagnosis)
    report.heading("The worst takes")
    for case in diagnosis.worst:
        _add_case(report, case)
    if result.unreadable:
        report.heading("Files that could not be read")
        report.table(["Problem"], [[line] for line in result.unreadable])
    report.heading("Method")
    report.text(
        f"The recipe is {result.trials[0].model.recipe.name}.",
        f"Each take was tested on a model trained with its fold of {result.held_out} left out."
        if result.held_out
        else "",
        "A take is right if its top word is the one that was said. The interval is Wilson's, widened as far as a",
        f"speaker's takes fail together. The noise is synthetic pink noise, added to {diagnosis.noisy_takes:,} takes.",
        f"Figures show at most the {drawing.MOST_WORDS} weakest words. Seed: {diagnosis.seed}.",
    )
    rows = [
        [
            str(t.take.path),
            t.take.speaker,
            t.take.word,
            t.answer.best,
            t.answer.word,
            None if np.isnan(t.signed_margin) else t.signed_margin,
            t.answer.confidence,
        ]
        for t in result.trials
    ]
    report.sheet("takes", ["path", "speaker", "said", "best", "word", "signed_margin", "confidence"], rows)
    return report


def _findings(diagnosis: Diagnosis) -> list[str]:
    result, (low, high) = diagnosis.evaluation, diagnosis.evaluation.interval
    findings = [
        f"{result.accuracy:.1%} of {len(result.trials):,} takes are right (95% interval {low:.1%} to {high:.1%})."
    ]
    if result.confusions:
        said, heard, count = result.confusions[0]
        findings.append(
            f"The commonest mistake, {count} of {len(result.mistakes)}, is “{said}” heard as “{heard or _SILENCE}”."
        )
    noisy = diagnosis.in_noise
    return [*findings, f"Under noise, {noisy[10]:.1%} are right at 10 dB and {noisy[0]:.1%} at 0 dB."]


def _add_confusions(report: Report, result: Evaluation, words: list[str]) -> None:
    report.heading("Confusions")
    pairs = [(trial.take.word, trial.answer.best or _SILENCE) for trial in result.trials if trial.take.word in words]
    rest = Counter(heard for _, heard in pairs if heard not in words)
    labels = words + sorted(heard for heard, _ in rest.most_common(_MOST_OTHERS))
    pairs = [(said, heard if heard in labels else _REST) for said, heard in pairs]
    labels += [_REST] * (len(rest) > _MOST_OTHERS)
    counts = np.zeros((len(labels), len(labels)), np.int64)
    np.add.at(counts, tuple(np.transpose([[labels.index(word) for word in pair] for pair in pairs])), 1)
    if len(labels) > 1:
        side = 0.6 + drawing.height_for(labels)
        with draw(side + 0.5, least_width=side) as picture:
            heat_map(counts, "Said", "Heard", picture.ax, list(map(drawing.as_label, labels)))
        report.figure(picture, "Numbers of takes. Everything off the diagonal is a mistake.")
    for title, tallies in ("Word", result.by_word), ("Speaker", result.by_speaker):
        if rows := [[name, f"{tally.accuracy:.1%}", tally.total] for name, tally in tallies.items()]:
            report.table([title, ">Right", ">Takes"], rows, f"Accuracy by {title.lower()}")


def _add_margins(report: Report, result: Evaluation, words: list[str]) -> None:
    if len(result.words) < 2:
        return
    report.heading("Margins")
    places = {word: place for place, word in enumerate(words)}
    points = np.array([(t.signed_margin, places[t.take.word]) for t in result.trials if t.take.word in places])
    points[:, 1] += np.random.default_rng(0).uniform(-0.25, 0.25, len(points))
    with draw(drawing.height_for(words)) as picture:
        picture.ax.plot(*points[points[:, 0] > 0].T, ".", color=DARK, alpha=0.5, label="Right")
        picture.ax.plot(*points[points[:, 0] <= 0].T, "x", color=LIGHT, label="Wrong")
        picture.ax.axvline(0, color=GREY, linewidth=0.7)
        picture.ax.set_xlabel("Signed margin")
        drawing.label_words(picture.ax, words)
        drawing.legend(picture.ax)
    report.figure(picture, "Each take's score for the word that was said, less its best score for any other.")


def _add_noise(report: Report, diagnosis: Diagnosis) -> None:
    report.heading("Accuracy in noise")
    with draw(2.8) as picture:
        levels = ["clean" if ratio == np.inf else f"{ratio:g} dB" for ratio in diagnosis.in_noise]
        picture.ax.plot(levels, [100 * share for share in diagnosis.in_noise.values()], "o-", color=DARK, clip_on=False)
        picture.ax.set(xlabel="Speech above the noise", ylabel="Right (%)", ylim=(0, 100))
        picture.ax.grid(axis="y", alpha=0.3)
    report.figure(picture, "At 0 dB the noise is as loud as the speech.")
    report.sheet("noise", ["snr_db", "accuracy"], diagnosis.in_noise.items())


def _add_rejection(report: Report, diagnosis: Diagnosis) -> None:
    report.heading("Confidence and rejection")
    bands, curve = diagnosis.reliability, diagnosis.trade_off
    gap = sum(band.takes * abs(band.confidence - band.accuracy) for band in bands) / len(diagnosis.evaluation.trials)
    kind = "takes played backwards (add an _other_ folder for real ones)" if curve.backwards else "takes of other words"
    report.text(
        f"Confidence is on average {100 * gap:.1f} points from the share that is really right.",
        f"The non-words are {curve.non_words:,} {kind}.",
    )
    with draw(3.8, columns=2) as picture:
        left, right = picture.axes[0]
        left.plot([0, 100], [0, 100], ":", color=GREY)
        left.plot(
            [100 * b.confidence for b in bands], [100 * b.accuracy for b in bands], "o-", color=DARK, clip_on=False
        )
        for band in bands:
            place = 100 * band.confidence, 100 * band.accuracy
            left.annotate(f"{band.takes:,}", place, (4, -10), textcoords="offset points", size=9)
        left.set(xlabel="Confidence (%)", ylabel="Right (%)", xlim=(0, 100), ylim=(0, 100))
        points = 100 * np.array([curve.accepted, curve.missed])
        right.plot(*points, "o-", color=DARK)
        for level, place in zip(curve.sensitivities, points.T, strict=True):
            if level in (0.1, 0.5, 0.9):
                right.annotate(f"{level}", place, (5, 4), textcoords="offset points", size=9)
        right.set(xlabel="Non-words accepted (%)", ylabel="Words missed (%)", ylim=(0, max(1.05 * points[1].max(), 5)))
    report.figure(
        picture,
        "First: bands of confidence, labelled with their numbers of takes; the dotted line is perfect calibration. "
        "Second: misses against false accepts, labelled with the sensitivity.",
    )
    report.sheet("confidence", ["takes", "confidence", "accuracy"], [list(vars(band).values()) for band in bands])
    rows = zip(curve.sensitivities, curve.missed, curve.accepted, strict=True)
    report.sheet("rejection", ["sensitivity", "missed", "accepted"], rows)


def _add_case(report: Report, case: Case) -> None:
    take, samples = case.trial.take, case.sound.at_rate()[: _MOST_SECONDS * RATE]
    samples = (0.9 * samples / abs(samples).max(initial=0.01)).astype(np.float32)
    samples = np.pad(samples.reshape(len(samples), -1), ((0, max(0, spectrum.FRAME - len(samples))), (0, 0)))
    with draw(3.2, 2, sharex=True, height_ratios=[2, 1]) as picture:
        above, below = picture.axes[:, 0]
        levels = 10 * np.log10(spectrum.Bank.of(_BANDS, _HIGHEST_HZ).powers(samples) + 1e-10).T
        extent = (
            0,
            levels.shape[1] * spectrum.FRAME_SECONDS,
            spectrum.mel(spectrum.LOWEST_HZ),
            spectrum.mel(_HIGHEST_HZ),
        )
        above.imshow(
            levels,
            origin="lower",
            aspect="auto",
            extent=extent,
            cmap="Greys",
            vmin=levels.max() - 60,
            interpolation="none",
        )
        above.set_yticks(spectrum.mel(np.array([500, 2000, 6000])), ["0.5", "2", "6"])
        above.set(ylabel="kHz", xlim=extent[:2])
        for (word, path), style, colour, role in zip(
            case.alignments.items(), ("-", "--"), (DARK, LIGHT), ("Said", "Heard"), strict=False
        ):
            assert case.clip is not None
            times = np.arange(len(path)) * case.trial.model.acoustic.encoder.frame_seconds
            below.plot(
                times,
                np.where(path < 0, np.nan, path),
                style,
                color=colour,
                drawstyle="steps-post",
                label=f"{role}: {drawing.as_label(word)}",
            )
        drawing.legend(below, columns=1)
        below.set(xlabel="Seconds", ylabel="State")
    heard, margin = case.trial.answer.best or _SILENCE, case.trial.signed_margin
    ending = "" if np.isnan(margin) else f", signed margin {margin:.1f}"
    report.figure(picture, f"{take}: “{take.word}” heard as “{heard}”{ending}.")
    report.recording(as_wav(Sound(samples, RATE)))
