"""Tests, on a sweep's results, of the claims in Liu, Wang and Wu's study of Chinese isolated-word recognition."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from earmark.arrays import Array, Floats
from earmark.studies.intervals import Estimate, from_resamples, resampling_weights
from earmark.studies.robustness import Robustness, Setting

FEWEST_SPEAKERS = 5  # to resample whole speakers; with fewer, takes are resampled
FLAT_POINTS, FLAT_PERCENT = 3, 10  # a smaller change in the rate, or in the variance, counts as none
Verdict = Literal["holds", "contradicted", "undecided", "not tested"]


@dataclass(frozen=True)
class Claim:
    statement: str
    measure: str
    estimate: Estimate | None
    verdict: Verdict


def positive(statement: str, measure: str, estimate: Estimate | None) -> Claim:
    if estimate is None or np.isnan(estimate.value):
        return Claim(statement, measure, None, "not tested")
    return Claim(
        statement,
        measure,
        estimate,
        "holds" if estimate.low > 0 else "contradicted" if estimate.high < 0 else "undecided",
    )


def negligible(statement: str, measure: str, estimate: Estimate | None, limit: float) -> Claim:
    if estimate is None or np.isnan(estimate.value):
        return Claim(statement, measure, None, "not tested")
    if -limit < estimate.low and estimate.high < limit:
        return Claim(statement, measure, estimate, "holds")
    is_clear = abs(estimate.value) >= limit and estimate.low * estimate.high > 0
    return Claim(statement, measure, estimate, "contradicted" if is_clear else "undecided")


def resamples_speakers(study: Robustness) -> bool:
    return study.speakers is not None and len(set(study.speakers.tolist())) >= FEWEST_SPEAKERS


def weights_for(study: Robustness) -> Floats:
    groups = study.speakers if resamples_speakers(study) else None
    return resampling_weights(np.arange(len(study.labels)) if groups is None else groups, study.seed)


def _mean(weights: Floats, values: Array) -> Floats:
    """Under each resample; NaN where it drew nothing."""
    totals = weights.sum(axis=1)
    return np.asarray((weights @ values).T / np.where(totals > 0, totals, np.nan)).T


def rate_of(setting: Setting, weights: Floats) -> Estimate:
    return from_resamples(100 * _mean(weights, setting.right))


@dataclass(frozen=True)
class _Sweep:
    """The settings along N or along M."""

    letter: str
    sizes: Array
    settings: list[Setting]
    study: Robustness
    weights: Floats

    def table(self, value: Callable[[Setting], Array]) -> Floats:
        """(takes, settings)."""
        return np.stack([value(setting) for setting in self.settings], axis=1).astype(np.float64)

    def means(self, value: Callable[[Setting], Array]) -> Floats:
        return _mean(self.weights, self.table(value))

    def by_word(self, table: Floats, weights: Floats) -> Floats:
        """(words, resamples, settings)."""
        masks = [self.study.labels == word for word in self.study.tested]
        return np.stack([_mean(weights[:, mask], table[mask]) for mask in masks])

    def trend(self, values: Floats, low: int = 0, high: int = 10**6) -> Estimate | None:
        """The rise of a fitted line from the first size to the last, among those from `low` to `high`."""
        inside = (self.sizes >= low) & (self.sizes <= high)
        if inside.sum() < 2:
            return None
        offsets = np.log(self.sizes[inside]) - np.log(self.sizes[inside]).mean()
        return from_resamples(values[:, inside] @ offsets / (offsets @ offsets) * np.ptp(offsets))

    def flat_rate(self, low: int, high: int) -> Claim:
        change = self.trend(100 * self.means(lambda setting: setting.right), low, high)
        statement = f"The rate is flat for {self.letter} from {low} to {high}"
        return negligible(statement, "its trend over that range, in points", change, FLAT_POINTS)

    def growth(self, name: str, value: Callable[[Setting], Array]) -> list[Claim]:
        means, middle, slowing = self.means(value), len(self.sizes) // 2, None
        grows = positive(f"{name} grows with {self.letter}", "its trend over the sweep, in nats", self.trend(means))
        if len(self.sizes) > 2:
            early, late = (
                abs(means[:, b] - means[:, a]) / (self.sizes[b] - self.sizes[a]) for a, b in ((0, middle), (middle, -1))
            )
            slowing = from_resamples(early - late)
        measure = f"how much less steep it is above {self.letter} = {self.sizes[middle]} than below, in nats a step"
        return [grows, positive(f"{name} levels off as {self.letter} grows", measure, slowing)]

    def falling_rate(self) -> Claim:
        rates, fall = 100 * self.means(lambda setting: setting.right), None
        if len(self.sizes) > 1:
            fall = from_resamples(rates[:, rates[0, :-1].argmax()] - rates[:, -1], len(self.sizes) - 1)
        measure = f"the best smaller model's lead over {self.letter} = {self.sizes[-1]}, in points"
        return positive(f"Past some {self.letter} the rate falls while storage grows", measure, fall)

    def variance_trend(self, sign: int) -> Estimate | None:
        """Of the words' mean variance of P1, in percent of its average."""
        best = self.table(lambda setting: setting.best)
        variances = np.nan_to_num(self.by_word(best**2, self.weights) - self.by_word(best, self.weights) ** 2).sum(
            axis=0
        )
        average = variances.mean(axis=1, keepdims=True)
        return self.trend(sign * 100 * variances / np.where(average > 1e-6, average, np.nan))

    def own_best(self) -> Claim:
        """Choose on the takes that a resample drew, and judge on those that it left out."""
        margins, gain = self.table(lambda setting: setting.signed_margin), None
        drawn, left = (self.by_word(margins, weights[1:]) for weights in (self.weights, 1.0 * (self.weights == 0)))
        usable = ~np.isnan(drawn + left).any(axis=2)
        if len(self.sizes) > 1 and usable.any():
            drawn = np.nan_to_num(drawn)
            own = np.take_along_axis(left, drawn.argmax(axis=2)[..., None], 2)[..., 0]
            common = np.take_along_axis(left, drawn.sum(axis=0).argmax(axis=1)[None, :, None], 2)[..., 0]
            gains = (np.where(usable, own - common, 0).sum(axis=0) / np.maximum(usable.sum(axis=0), 1))[
                usable.any(axis=0)
            ]
            gain = from_resamples(np.append(gains.mean(), gains))
        measure = f"signed margin gained on unseen takes by each word's own {self.letter} over the best common one"
        return positive(f"Each word has its own best {self.letter}", measure, gain)


def _under_interference(study: Robustness, weights: Floats) -> list[Claim]:
    usual, between_models = study.usual, None
    narrow = usual.margin <= np.median(usual.margin[usual.right]) if usual.right.any() else usual.right
    errors = [_mean(weights * (usual.right & half), ~usual.right_in_noise) for half in (narrow, ~narrow)]
    if len(study.settings) > 2:
        margins = _mean(weights, np.transpose([setting.margin for setting in study.settings]))
        rates = _mean(weights, np.transpose([setting.right_in_noise for setting in study.settings]))
        margins, rates = (each - each.mean(axis=1, keepdims=True) for each in (margins, rates))
        spreads = margins.std(axis=1) * rates.std(axis=1)
        between_models = from_resamples((margins * rates).mean(axis=1) / np.where(spreads > 1e-12, spreads, np.nan))
    return [
        positive(
            "A take with a larger margin survives noise better",
            "among takes right when clean, the extra errors in noise of the half with smaller margins, in points",
            from_resamples(100 * (errors[0] - errors[1])),
        ),
        positive(
            "A model with a larger margin makes fewer errors in noise",
            "the correlation, over the settings, of the clean margin with the rate in noise",
            between_models,
        ),
    ]


def judge_claims(study: Robustness) -> list[Claim]:
    weights = weights_for(study)
    n = _Sweep("N", np.array([each.states for each in study.by_states]), study.by_states, study, weights)
    m = _Sweep("M", np.array([each.symbols for each in study.by_symbols]), study.by_symbols, study, weights)
    claims = [n.flat_rate(14, 24), m.flat_rate(22, 32)]
    for sweep in n, m:
        claims += sweep.growth("The margin", lambda setting: setting.margin)
        claims += sweep.growth("The mean of P1", lambda setting: setting.best)
        claims.append(sweep.falling_rate())
    return [
        *claims,
        positive("The variance of P1 falls as M grows", "its fall over the sweep, in percent", m.variance_trend(-1)),
        negligible(
            "The variance of P1 has no steady trend in N", "its trend, in percent", n.variance_trend(1), FLAT_PERCENT
        ),
        n.own_best(),
        m.own_best(),
        *_under_interference(study, weights),
    ]
