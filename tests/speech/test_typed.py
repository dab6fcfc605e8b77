"""Words that are typed instead of recorded."""

import json
import shutil

import numpy as np
import pytest
import soundfile

import earmark
from earmark.cli.demo import CORPUS
from earmark.speech.synthesis.espeak import phonemes
from earmark.speech.synthesis.languages import Language
from earmark.speech.synthesis.phrases import Phrases, read_phrases

from .test_live import spoken

pytestmark = pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs eSpeak NG")
ENGLISH = ["stop", "lights on", "music"]


@pytest.fixture(scope="module")
def typed():
    return earmark.train(say=[*ENGLISH, "Lights  ON"], language="en")


def heard(model, word):
    return model.recognize(CORPUS / "test" / word / "f3_0.ogg").word


def test_typed_words_are_recognised_heard_and_stored(typed, tmp_path):
    typed.save(tmp_path / "m")
    model = earmark.load(tmp_path / "m")
    assert (model.words, model.held_out) == (tuple(ENGLISH), None)
    assert (model.trained_on.takes, model.trained_on.typed) == ([0] * 3, [True] * 3)
    assert [heard(model, word) for word in [*ENGLISH, "gracias", "Fenster"]] == [*ENGLISH, None, None]
    stream = spoken(["music", "gracias", "stop"], 1)[0]
    assert [event.word for event in model.listener(16_000).events([stream])] == ["music", "stop"]
    assert earmark.train(say=ENGLISH, language="English").to_bytes() == typed.to_bytes()


def test_a_real_take_outweighs_all_the_synthetic_voices(typed):
    """The user says "stop" quite otherwise than it is spelled."""
    model = typed.add("STOP", sorted((CORPUS / "train" / "gracias").iterdir())[:2])
    assert (heard(typed, "gracias"), heard(model, "gracias")) == (None, "stop")
    assert (model.trained_on.takes, model.remove("music").trained_on.typed) == ([2, 0, 0], [True, True])


def test_a_corpus_goes_with_typed_words_and_only_its_own_takes_are_estimated(run, corpus, standard, tmp_path):
    shutil.rmtree(corpus / "music")
    status, out, _ = run("train", corpus, "--say", "music", "--say", "Stop", "--language", "en", "-o", tmp_path / "m")
    assert status == 0
    assert "Of 60 takes" in out
    assert "only synthetic takes, so there is no estimate of their accuracy: 'music'." in out
    assert "accuracy: 'music'." in run("info", tmp_path / "m")[1]
    info = json.loads(run("info", tmp_path / "m", "--json")[1])
    assert {word for word, own in zip(info["words"], info["trained_on"]["typed"], strict=True) if own} == {
        "music",
        "stop",
    }
    assert [heard(earmark.load(tmp_path / "m"), word) for word in standard.words] == list(standard.words)


def test_other_speech_counts_against_typed_words(typed):
    model = earmark.train([earmark.Take(CORPUS / "test" / "stop" / "m4_0.ogg", "_other_")], say="stop", language="en")
    assert model.acoustic.words[0].impostors.any()


def test_words_of_several_languages_are_added_one_after_another(run, typed, tmp_path):
    typed.save(model := tmp_path / "m")
    (tmp_path / "list.txt").write_text("Fenster\n", "utf-8")
    assert run("add", model, "--phrases", tmp_path / "list.txt", "--language", "de_DE")[0] == 0
    status, _, err = run("add", model, "--say", "你好", "--language", "zh-CN")
    assert (status, "language with tones" in err) == (0, True)
    assert [heard(earmark.load(model), word) for word in ("Fenster", "你好", "stop")] == ["Fenster", "你好", "stop"]


@pytest.mark.parametrize(
    ("text", "plain"), [("--version", "version"), ("[[h@loU]]", "h@loU"), ("\x0150S go", "50S go"), ("<b>", "b")]
)
def test_text_is_never_an_option_or_markup(text, plain):
    assert phonemes(text, "en-us") == phonemes(plain, "en-us") != b""


@pytest.mark.parametrize(
    ("say", "language", "message"),
    [
        ("go", None, "need their language"),
        ("go", "germn", r"nearest are de \(German\)"),
        ("go", "../en", "has no language"),
        ("привет", "en", "cannot read 'п'.*ru"),
        ("電気", "ja", "cannot read '電'"),
        (["go", "...", "?"], "en", r"(?s)'\.\.\.' has nothing.*'\?' has nothing"),
        (["two", "too"], "en", "would sound the same"),
        ("_other_", "en", "cannot be a word"),
        ("go " * 50, "en", "longer than 100"),
        (list(map(str, range(1001))), "en", "limit is 1,000"),
    ],
)
def test_what_cannot_be_said_is_refused(say, language, message):
    with pytest.raises(earmark.EarmarkError, match=message):
        earmark.train(say=say, language=language)


def test_words_that_differ_in_tone_do_not_sound_the_same():
    assert len(Phrases.to_learn(["妈", "骂", "马"], "zh").words) == 3
    assert Language.named("zh_TW") == Language.named("Mandarin") != Language.named("zh-HK")
    assert Language.named("pt-BR").accents == ("pt-br",)


def test_a_missing_synthesiser_is_explained_and_the_model_stays(run, typed, tmp_path, monkeypatch):
    typed.save(model := tmp_path / "m")
    monkeypatch.setenv("PATH", str(tmp_path))
    status, _, err = run("add", model, "--say", "go", "--language", "en")
    assert (status, "apt install espeak-ng" in err, model.read_bytes()) == (1, True, typed.to_bytes())


@pytest.mark.parametrize(
    "text",
    [
        'lights on\n"hey, you"',
        '\ufeffFor the kitchen;\r\nPhrase;\r\n lights on ;\r\n;\r\n"hey, you";\r\n',
        'My commands:\n\n# downstairs\n1. lights on\t\n"2) hey, you"\n',
    ],
)
def test_a_list_is_read_as_people_save_it(text, tmp_path):
    (tmp_path / "list").write_text(text, "utf-8")
    assert read_phrases(tmp_path / "list") == ["lights on", "hey, you"]


def test_a_line_of_several_things_is_refused(tmp_path):
    (tmp_path / "list").write_text("go\nlights on, lights off\n")
    with pytest.raises(earmark.EarmarkError, match="line 2: holds several"):
        read_phrases(tmp_path / "list")


def test_what_was_synthesised_can_be_saved_but_not_over_a_recording(run, typed, tmp_path):
    for _ in range(2):
        status, out, _ = run("say", "music", "stop", "--language", "en", "-o", path := tmp_path / "a.wav")
        assert (status, "mjˈuːzɪk" in out) == (0, True)
    assert typed.transcribe(path).words == ["music", "music", "stop", "stop"]
    soundfile.write(path, np.zeros(100), 16_000)
    assert "is not replaced" in run("say", "stop", "--language", "en", "-o", path)[2]
