"""What every recipe owes its user."""

import json
import re
import shutil
import subprocess
import sys
import zipfile

import numpy as np
import pytest
import soundfile
import soxr

import earmark
from earmark import parallel
from earmark.audio import files
from earmark.cli.demo import CORPUS
from earmark.speech.corpus import read_corpus
from earmark.speech.features.clip import Clip
from earmark.speech.model_file import MODEL_FORMAT

TAKE = CORPUS / "test" / "gracias" / "f3_0.ogg"
SAMPLES = files.read(TAKE).at_rate()
HISS = np.random.default_rng(0).normal(size=100_000)


def test_new_voices_are_recognised_and_accepted(model):
    result = earmark.evaluate(model, CORPUS / "test")
    assert (result.accuracy, model.held_out.unit) == (1, "speakers")
    assert result.missed < 0.1
    assert np.mean([trial.answer.confidence for trial in result.trials]) > 0.9


@pytest.mark.parametrize(
    ("samples", "rate"),
    [
        (SAMPLES / 30, 16_000),
        (SAMPLES + 0.2, 16_000),
        (np.pad(SAMPLES, 48_000), 16_000),
        (np.pad(SAMPLES, (48_000, len(HISS) - 48_000 - len(SAMPLES))) + 0.002 * HISS, 16_000),
        (soxr.resample(SAMPLES, 16_000, 8000), 8000),
    ],
    ids=["quiet", "offset", "silence", "noise", "telephone"],
)
def test_the_same_word_gives_the_same_answer(model, samples, rate):
    assert model.recognize(samples, rate).best == "gracias"


@pytest.mark.parametrize(
    "samples", [SAMPLES[::-1], HISS[:16_000] * np.hanning(16_000) ** 20], ids=["backwards", "burst"]
)
def test_what_is_not_a_word_is_rejected_unless_the_sensitivity_says_otherwise(model, samples):
    answer = model.recognize(samples, 16_000)
    assert answer.word is None
    assert answer.confidence < model.recognize(TAKE).confidence
    assert model.with_sensitivity(1).recognize(samples, 16_000).word == answer.best
    assert model.with_sensitivity(0).recognize(TAKE).word is None


def test_a_saved_model_answers_the_same_and_holds_nothing_private(model, tmp_path):
    model.save(path := tmp_path / "words.earmark")
    assert earmark.load(path).recognize(TAKE) == model.recognize(TAKE)
    header = zipfile.ZipFile(path).read("header.json").decode()
    assert not any(private in header for private in ("demo_corpus", ".ogg", '"m1"', tmp_path.name))


def test_wrong_shapes_and_values_never_reach_a_kernel(model, tmp_path):
    model.save(path := tmp_path / "words.earmark")
    with MODEL_FORMAT.open(path) as (header, arrays):
        pass
    arrays = {name: np.zeros_like(array) if name.endswith("codes") else array for name, array in arrays.items()}
    path.write_bytes(MODEL_FORMAT.pack(header, arrays))  # zeros are quick to pack, and must be allowed
    earmark.load(path)
    for name, array in (
        (name, array) for name, array in arrays.items() if not re.search(r"layers/([1-35-9]|1\d)/", name)
    ):
        for spoiled in np.full(array.shape, np.nan), array[..., :0], array[None]:
            path.write_bytes(MODEL_FORMAT.pack(header, arrays | {name: spoiled}))
            with pytest.raises(earmark.EarmarkError, match="damaged"):
                earmark.load(path)


def test_the_standard_recipe_gives_the_same_file_on_any_number_of_threads():
    def saved(threads):
        parallel.set_threads(threads)
        return earmark.train(CORPUS / "test").to_bytes()

    assert saved(1) == saved(3)


def test_a_wake_word_with_room_noise_and_other_speech(tmp_path):
    shutil.copytree(CORPUS / "train" / "lights on", tmp_path / "lights on")
    shutil.copytree(CORPUS / "train" / "music", tmp_path / "_other_")
    (tmp_path / "_background_noise_").mkdir()
    soundfile.write(tmp_path / "_background_noise_" / "fan.wav", 0.01 * HISS, 16_000)
    model = earmark.train(tmp_path)
    result = earmark.evaluate(model, CORPUS / "test")
    assert (model.words, result.missed, result.trials[0].answer.margin) == (("lights on",), 0, None)
    assert result.falsely_accepted <= 0.1


def test_very_unequal_numbers_of_takes():
    takes = [t for t in read_corpus(CORPUS / "train") if t.word == "music" or t.path.stem in ("m1_0", "f1_0")]
    assert earmark.evaluate(earmark.train(takes), CORPUS / "test").accuracy > 0.9


@pytest.mark.parametrize("recipe", ["standard", "discrete"])
def test_training_names_doubtful_takes_and_twin_words(recipe, run, corpus, tmp_path):
    shutil.copy(TAKE, corpus / "music" / "m1_7.ogg")
    stop = files.read(corpus / "stop" / "m1_0.ogg").at_rate()
    soundfile.write(corpus / "stop" / "m1_8.wav", np.clip(stop * 20, -1, 1), 16_000)
    soundfile.write(corpus / "stop" / "m1_9.wav", stop[: abs(stop).argmax()], 16_000)
    shutil.copytree(corpus / "Fenster", corpus / "Finster")
    status, out, _ = run("train", corpus, "-o", tmp_path / "words.earmark", "--recipe", recipe)
    assert status == 0
    for remark in "m1_7.ogg: sounds more like 'gracias'", "m1_8.wav: is clipped", "m1_9.wav: seems cut off":
        assert remark in out
    assert "Easily confused: 'Fenster' and 'Finster'." in out
    assert "from held-out speakers" in out


def test_the_standard_recipe_needs_no_extra(standard, tmp_path):
    standard.save(path := tmp_path / "words.earmark")
    hidden = "import sys; sys.modules.update(dict.fromkeys(['huggingface_hub', 'safetensors', 'torch', 'sklearn']))"
    code = f"{hidden}; from earmark.cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", code, "recognize", path, TAKE, "--json"], capture_output=True, check=True
    )
    assert json.loads(done.stdout)["word"] == "gracias"


def test_a_model_of_telephone_speech_recognises_wideband_speech(tmp_path):
    for take in read_corpus(CORPUS / "train"):
        (tmp_path / take.word).mkdir(exist_ok=True)
        soundfile.write(tmp_path / take.word / f"{take.path.stem}.wav", take.read().at_rate(8000), 8000)
    model = earmark.train(tmp_path, "discrete")
    narrow = model.recognize(files.read(TAKE).at_rate(8000), 8000)
    assert model.recognize(TAKE).scores == pytest.approx(narrow.scores)
    whistle = 0.3 * np.sin(np.arange(len(SAMPLES)) * 2.4)  # at 6 kHz
    assert model.transcribe(SAMPLES + whistle, 16_000).words == ["gracias"]


@pytest.mark.parametrize("recipe", ["standard", "discrete"])
def test_odd_takes_do_not_stop_training(recipe, tmp_path):
    gated = np.concatenate([SAMPLES[:8000], np.zeros(9000), SAMPLES[8000:]])
    blip, long = np.pad(HISS[:300], 400) / 9, np.pad(SAMPLES, 300_000)
    for name, samples in {"a_1": gated, "a_2": blip, "b_1": long, "b_2": gated * 1e-3, "c_1": blip}.items():
        soundfile.write(tmp_path / f"{name}.wav", samples, 16_000, "FLOAT")
    model = earmark.train(tmp_path, recipe)
    assert np.isfinite(list(model.recognize(blip, 16_000).scores.values())).sum() == 3


@pytest.mark.parametrize("pace", [0.5, 2])
def test_a_word_at_half_or_twice_its_pace_is_accepted(model, pace):
    takes = [take for take in read_corpus(CORPUS / "train") if take.path.stem == "m1_0"]
    clips = [model.analyse(take.read()) for take in takes]
    paced = [Clip.of_powers(clip.powers[np.arange(0, len(clip.powers), pace).astype(int)]) for clip in clips]
    answers, said = model.answers(paced), [take.word for take in takes]
    assert [answer.best for answer in answers] == said
    assert [answer.word for answer in answers] == said


def test_one_take_under_another_name_gives_no_estimate_for_new_speakers():
    takes = [take for take in read_corpus(CORPUS / "train") if take.speaker == "m1"]
    stray = earmark.Take(CORPUS / "test" / "stop" / "m4_0.ogg", "stop", "me")
    assert earmark.train([*takes, stray], "discrete").held_out.unit == "takes"
