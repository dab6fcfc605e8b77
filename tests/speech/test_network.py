import numpy as np
import pytest
from scipy.special import log_softmax, logsumexp

from earmark.audio import files
from earmark.cli.demo import CORPUS
from earmark.speech.lexicon import Lexicon
from earmark.speech.network import loss
from earmark.speech.network.examples import NO_WORD
from earmark.speech.network.layers import Layer, Network
from earmark.speech.recipes.standard import recipe


def test_the_networks_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    network = Network(
        12, (Layer(6, (-1, 1), (-1, 0, 1), 4), Layer(1, (0,), (0,), 8), Layer(1, (-2, 0, 1), (0,), 8, True))
    )
    weights, values, slopes = (
        network.initial_weights(5, rng),
        rng.normal(size=(9, 12)).astype("f4"),
        rng.normal(size=(9, 5)),
    )
    network.forward(weights, values, tape := [])
    for number, gradient in enumerate(network.backward(weights, tape, slopes.astype("f4"))):
        nudge = 1e-4 * rng.normal(size=gradient.shape).astype("f4")
        up, down = ([w + sign * nudge if n == number else w for n, w in enumerate(weights)] for sign in (1, -1))
        change = ((network.forward(up, values) - network.forward(down, values)) * slopes).sum() / 2
        assert change == pytest.approx((gradient * nudge).sum(), rel=0.02, abs=2e-7)


def test_the_word_loss_has_the_slopes_it_claims(monkeypatch):
    monkeypatch.setattr(loss, "_RELEVANT", 0)
    rng, lexicon, bounds, words = (
        np.random.default_rng(0),
        Lexicon(np.array([2, 3])),
        np.array([0, 6, 13]),
        np.array([1, NO_WORD]),
    )

    def value(logits):
        neither = loss.SCALE * np.add.reduceat(logsumexp(logits[:, :2], axis=1) - logits[:, 0], bounds[:-1])
        totals = np.column_stack([lexicon.word_scores(loss.frame_scores(logits), bounds), neither])
        second = log_softmax(totals[0, [0, 2]] - [0, loss._MARGIN])[1]
        totals[[0, 1], words] -= loss._MARGIN
        return -loss._WORD_WEIGHT * (log_softmax(totals, axis=1)[[0, 1], words].sum() + loss._SECOND_PLACE * second)

    logits, nudge = 3 * rng.normal(size=(13, lexicon.width)), 1e-6 * rng.normal(size=(13, lexicon.width))
    expected = (value(logits + nudge) - value(logits - nudge)) / 2
    assert (loss.word_slopes(lexicon, logits, bounds, words) * nudge).sum() == pytest.approx(expected, rel=1e-4)


def test_a_frames_scores_need_under_0_3_seconds_of_what_follows(standard, monkeypatch):
    powers = recipe.BANK.powers(np.tile(files.read(CORPUS / "test" / "music" / "m4_0.ogg").samples, 3))[:200]
    whole, ahead = standard.scorer.frame_scores(powers), 28
    np.testing.assert_allclose(standard.scorer.frame_scores(powers[: 60 + ahead])[:30], whole[:30], atol=1e-4)
    monkeypatch.setattr(recipe, "_BLOCK", 7)
    np.testing.assert_allclose(standard.scorer.frame_scores(powers), whole, atol=1e-4)
