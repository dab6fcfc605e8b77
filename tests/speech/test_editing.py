"""Adding, removing and renaming words without the corpus."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile

import earmark
from earmark.audio import files
from earmark.cli.demo import CORPUS
from earmark.speech.corpus import read_corpus

TAKES = read_corpus(CORPUS / "train")
MUSIC = [take.path for take in TAKES if take.word == "music"]
STOP = CORPUS / "test" / "stop" / "m4_0.ogg"


def strengths(model):
    return [trial.answer.strength for trial in earmark.evaluate(model, CORPUS / "test").trials if trial.is_right]


def test_an_added_word_is_as_good_as_one_from_the_start(standard):
    without = earmark.train([take for take in TAKES if take.word != "music"])
    added = without.add("music", MUSIC)
    assert (added.words[-1], added.trained_on.takes, len(without.words)) == ("music", [12] * 6, 5)
    np.testing.assert_allclose(strengths(added), strengths(standard), atol=0.03)
    for path in CORPUS.glob("test/music/*"):
        assert added.recognize(path).scores == pytest.approx(standard.recognize(path).scores, rel=0.05, abs=4)


def test_more_takes_teach_another_voice():
    own = earmark.train([take for take in TAKES if take.speaker == "m1"])
    partner = own.add(" Music ", [path for path in MUSIC if path.name.startswith("f")])
    unheard = CORPUS / "test" / "music" / "f3_0.ogg"
    assert (partner.words, partner.trained_on.takes[3]) == (own.words, 8)
    assert partner.recognize(unheard).scores["music"] > own.recognize(unheard).scores["music"] + 5


def test_a_sound_that_was_taken_for_a_word_is_ignored_once_it_is_added_as_other(tmp_path):
    stop = files.read(CORPUS / "train" / "stop" / "m1_0.ogg").at_rate()
    soundfile.write(twin := tmp_path / "stopped.wav", stop[: len(stop) // 2], 16_000)
    model = earmark.train([take for take in TAKES if take.word == "stop"])
    assert model.recognize(twin).word == "stop"
    taught = model.add("_other_", twin)
    assert (taught.words, taught.recognize(twin).word, taught.recognize(STOP).word) == (("stop",), None, "stop")


def test_a_removed_word_is_gone_and_a_renamed_one_answers_as_before(model):
    answer, fewer = model.recognize(STOP), model.remove("MUSIC")
    assert fewer.words == tuple(word for word in model.words if word != "music")
    assert list(fewer.recognize(STOP).scores) == [word for word in answer.scores if word != "music"]
    assert fewer.recognize(MUSIC[0]).word is None
    renamed = model.rename("stop", "halt").recognize(STOP)
    assert (renamed.word, renamed.strength) == ("halt", answer.strength)


def test_the_commands_replace_the_file_or_write_another(run, standard, tmp_path):
    standard.with_sensitivity(0.6).save(path := tmp_path / "words.earmark")
    before = path.read_bytes()
    assert run("remove", path, "music", "-o", tmp_path / "fewer.earmark")[0] == 0
    assert path.read_bytes() == before
    path = tmp_path / "fewer.earmark"
    assert "3 takes of the new word '音乐'" in run("add", path, "音乐", *MUSIC[:3])[1]
    assert run("rename", path, "音乐", "tune")[0] == 0
    assert json.loads(run("recognize", path, MUSIC[-1], "--json")[1])["word"] == "tune"
    assert json.loads(run("info", path, "--json")[1])["sensitivity"] == 0.6


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("add", "new", "gone.wav", STOP), "gone.wav: cannot be read"),
        (("add", "new", "quiet.wav"), "every take of 'new' is silent"),
        (("add", " ", STOP), "is blank"),
        (("add", "new", STOP, "-o", "quiet.wav"), "is not an earmark model"),
        (("remove", "tea"), "has no word 'tea'. Its words are: Fenster, gracias"),
        (("rename", "stop", "Music"), "already has the word 'music'"),
        (("rename", "stop", "_other_"), "cannot be a word"),
    ],
)
def test_a_refused_change_says_why_and_leaves_the_file(run, standard, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    soundfile.write("quiet.wav", np.zeros(8000), 8000)
    standard.save(path := Path("words.earmark"))
    status, _, err = run(arguments[0], path, *arguments[1:])
    assert (status, path.read_bytes()) == (1, standard.to_bytes())
    assert message in err


def test_models_that_cannot_learn_more_say_so(run, discrete, tmp_path):
    old = shutil.copy(Path(__file__).parents[1] / "stored" / "standard-2.earmark", tmp_path)
    assert "Train it again once" in run("add", old, "music", MUSIC[0])[2]
    with pytest.raises(earmark.EarmarkError, match="discrete recipe cannot learn more"):
        discrete.add("music", MUSIC)
    with pytest.raises(earmark.EarmarkError, match="only word"):
        earmark.load(old).remove("stop").remove("你好")


def test_a_thousand_words_are_searched_and_are_the_limit(standard):
    words, rng = list(standard.acoustic.words), np.random.default_rng(0)
    words += [replace(word, sums=rng.permutation(word.sums, axis=2)) for word in (words * 166)[:994]]
    large = replace(
        standard,
        words=(*standard.words, *map(str, range(994))),
        acoustic=replace(standard.acoustic, words=words),
        trained_on=replace(standard.trained_on, takes=[12] * 1000),
    )
    samples = files.read(path := CORPUS / "test" / "gracias" / "m4_0.ogg").at_rate()
    assert (
        large.transcribe(path).words
        == [event.word for event in large.listener(16_000).events([samples])]
        == ["gracias"]
    )
    with pytest.raises(earmark.EarmarkError, match="limit is 1,000"):
        large.add("one more", STOP)
