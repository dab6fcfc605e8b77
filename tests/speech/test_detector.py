"""One detector for clips and streams, with no cliffs."""

import numpy as np
import pytest

import earmark
from earmark.audio import files
from earmark.cli.demo import CORPUS
from earmark.speech.corpus import read_corpus

TAKES = read_corpus(CORPUS / "test")


@pytest.fixture(scope="module")
def lone():
    return earmark.train([take for take in read_corpus(CORPUS / "train") if take.word == "gracias"][:3])


def log_odds(strength):
    return np.log(strength / (1 - strength))


def test_more_of_the_room_around_a_word_hardly_moves_its_strength(standard):
    word = files.read(CORPUS / "test" / "stop" / "m4_0.ogg").at_rate()
    noisy = np.pad(word, (0, 12_000)) + np.random.default_rng(0).normal(0, 0.01, len(word) + 12_000)
    strengths = [standard.recognize(noisy[: len(word) + more], 16_000).strength for more in range(0, 12_000, 160)]
    assert abs(np.diff(log_odds(np.array(strengths)))).max() < 0.5


def test_a_clip_and_a_stream_judge_a_word_alike(standard):
    for take in TAKES:
        samples = take.read().at_rate()
        [event] = standard.listener(16_000).events([samples])
        assert event.strength == pytest.approx(standard.recognize(samples, 16_000).strength, abs=0.1)


@pytest.mark.parametrize("sensitivity", [0, 1])
def test_the_ends_of_the_sensitivity_mean_the_same_for_clips_and_streams(lone, sensitivity):
    model = lone.with_sensitivity(sensitivity)
    for samples in (take.read().at_rate() for take in TAKES):
        assert bool(model.recognize(samples, 16_000).word) == bool(sensitivity)
        assert bool(list(model.listener(16_000).events([samples]))) == bool(sensitivity)
    assert not list(model.listener(16_000).events([np.zeros(48_000)]))


def test_one_word_from_three_takes_is_told_from_other_words_and_from_its_own_start(lone):
    assert [lone.recognize(take.path).word for take in TAKES] == [
        t.word if t.word == "gracias" else None for t in TAKES
    ]
    samples = files.read(CORPUS / "train" / "gracias" / "f1_0.ogg").at_rate()
    assert lone.recognize(samples[: len(samples) * 4 // 10], 16_000).word is None
