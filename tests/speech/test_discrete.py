from dataclasses import replace

import numpy as np
import pytest

import earmark
from earmark import parallel
from earmark.audio import files
from earmark.cli.demo import CORPUS
from earmark.speech.corpus import read_corpus

TAKE = CORPUS / "test" / "stop" / "m4_0.ogg"


def test_new_voices_are_recognised(discrete):
    assert earmark.evaluate(discrete, CORPUS / "test").accuracy == 1


def test_scores_are_forward_log_likelihoods_and_the_margin_is_their_lead(discrete):
    answer, frames = discrete.recognize(TAKE), discrete.analyse(files.read(TAKE)).cepstra
    for word, model in zip(discrete.words, discrete.acoustic.words, strict=True):
        forward, stay = np.eye(20)[0], np.append(model.stay[:-1], 1).astype(float)
        for t, symbol in enumerate(model.codebook.symbols(frames)[:, 0]):
            forward = forward * stay + np.roll(forward * (1 - stay), 1) if t else forward
            forward *= model.emissions[:, symbol]
        assert answer.scores[word] == pytest.approx(np.log(forward[-1]), abs=1e-4)
    first, second = sorted(answer.scores.values())[:-3:-1]
    assert (answer.best, answer.margin) == ("stop", first - second)


def test_the_same_seed_gives_the_same_file_on_any_number_of_threads(tmp_path):
    def saved(seed, threads):
        parallel.set_threads(threads)
        earmark.train(CORPUS / "train", "discrete", seed=seed).save(tmp_path / "model")
        return (tmp_path / "model").read_bytes()

    assert saved(1, 1) == saved(1, 3) != saved(2, 3)


def test_no_word_is_impossible_for_a_short_or_strange_clip():
    model = earmark.train(read_corpus(CORPUS / "test"), "discrete", states=60, symbols=200)
    blip = np.sin(np.arange(1500) ** 2 / 900) * np.hanning(1500) ** 4
    assert np.isfinite(list(model.recognize(blip, 16_000).scores.values())).sum() == 6


def test_automatic_states_follow_a_words_length():
    model = earmark.train(CORPUS / "train", "discrete", states="auto")
    states = dict(zip(model.words, model.acoustic.sizes()["states"], strict=True))
    assert states["stop"] < states["gracias"]


def test_one_take_of_one_word_has_no_margin():
    answer = earmark.train([earmark.Take(TAKE, "stop")], "discrete").recognize(TAKE)
    assert (answer.best, answer.margin) == ("stop", None)


def test_cross_validation_keeps_a_speaker_in_one_fold():
    takes = read_corpus(CORPUS / "train")
    assert earmark.cross_validate(takes, 3, "discrete").held_out == "speakers"
    with pytest.raises(earmark.EarmarkError, match="'m1' needs takes from at least 2 speakers"):
        earmark.cross_validate([replace(t, word="m1") if t.speaker == "m1" else t for t in takes], 3, "discrete")
    with pytest.raises(earmark.EarmarkError, match="7 folds need at least 7 speakers, and the corpus has 6"):
        earmark.cross_validate(takes, 7, "discrete")
    unnamed = earmark.cross_validate([replace(take, speaker=None) for take in takes], 3, "discrete")
    assert (unnamed.held_out, len(unnamed.trials)) == ("takes", 72)
