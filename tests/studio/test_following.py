"""The model follows the folder."""

import math
import shutil

import pytest
import soundfile

import earmark
from earmark.cli.demo import CORPUS
from earmark.serve.studio.lessons import Syllabus, Taught, caught_up
from earmark.serve.studio.listing import Listing
from earmark.serve.studio.settings import Settings
from earmark.speech.corpus import OTHER
from earmark.speech.training.standard import StandardRecipe

from ..speech.test_typed import pytestmark as needs_espeak
from .conftest import running

STOP, MUSIC = (CORPUS / "test" / word / "m4_0.ogg" for word in ("stop", "music"))


def stored(studio):
    studio.http.get("model")
    return earmark.load(studio.folder / "words.earmark")


def add(studio, word, source, count=1):
    paths = sorted((CORPUS / "train" / source).glob("m*"))[:count]
    return [studio.call("POST", "takes", path.read_bytes(), word=word) for path in paths]


def test_each_change_counts_in_the_very_next_attempt(empty_studio):
    assert "no model yet" in empty_studio.refusal("POST", "attempts", STOP.read_bytes())
    takes = add(empty_studio, "halt", "stop", 3)
    assert (empty_studio.hears(STOP), empty_studio.hears(MUSIC)) == ("halt", None)
    add(empty_studio, "play", "music", 3)
    assert empty_studio.hears(MUSIC) == "play"
    tickets = [empty_studio.call("DELETE", f"takes/{take['id']}")["undo"] for take in takes]
    assert (empty_studio.hears(STOP), stored(empty_studio).words) == (None, ("play",))
    for ticket in tickets:
        empty_studio.call("POST", f"undo/{ticket}")
    assert empty_studio.hears(STOP) == "halt"


def test_no_model_is_left_when_the_last_take_goes(empty_studio):
    [take] = add(empty_studio, "stop", "stop")
    assert stored(empty_studio).words == ("stop",)
    empty_studio.call("DELETE", f"takes/{take['id']}")
    assert "no model yet" in empty_studio.refusal("GET", "model")
    assert not (empty_studio.folder / "words.earmark").exists()


@needs_espeak
def test_a_typed_word_works_before_any_take_and_its_voices_give_way_to_three(empty_studio):
    for word in "music", "two", "too", "音乐":
        empty_studio.call("POST", "words", word=word, language="en")
    assert empty_studio.hears(MUSIC) == "music"
    words = empty_studio.words()
    assert "just as they say 'two'" in words["too"]["voice_problem"]
    assert "cannot read '音'" in words["音乐"]["voice_problem"]
    empty_studio.call("PATCH", "words", word="音乐", language="zh")
    add(empty_studio, "music", "music", 3)
    assert set(empty_studio.trained()["words"]) == {"music", "two", "音乐"}
    model = stored(empty_studio)
    assert dict(zip(model.words, model.trained_on.typed, strict=True)) == {"music": False, "two": True, "音乐": True}


def test_a_corrected_attempt_is_right_the_next_time_and_after_training(studio):
    attempt = studio.call("POST", "attempts", STOP.read_bytes())
    assert attempt["word"] == "stop"
    studio.call("POST", f"attempts/{attempt['id']}/take", word=OTHER)
    assert studio.hears(STOP) is None
    studio.trained()
    assert studio.hears(STOP) is None


def test_a_correction_is_not_outvoted_by_the_other_takes(studio, standard, tmp_path):
    soundfile.write(drawled := tmp_path / "drawled.wav", soundfile.read(MUSIC)[0], 9000)
    assert standard.add("music", drawled).recognize(drawled).word is None
    attempt = studio.call("POST", "attempts", drawled.read_bytes())
    assert studio.call("POST", f"attempts/{attempt['id']}/take", word="music")["file"] == "me_1.corrected.wav"
    assert studio.hears(drawled) == earmark.train(studio.folder).recognize(drawled).word == "music"


def test_what_commands_do_to_the_folder_ends_in_the_model_that_train_gives(corpus):
    shutil.move(corpus / "music", corpus.parent / "music")
    with running(corpus) as studio:
        assert "music" not in studio.trained()["words"]
        shutil.move(corpus.parent / "music", corpus / "music")
        shutil.copy(corpus / "music" / "m1_0.ogg", corpus / "stop" / "m1_7.ogg")
        described = studio.trained()
        assert stored(studio).recognize(STOP) == earmark.train(corpus).recognize(STOP)
    assert described["held_out"]["takes"] == 73
    assert [(each["file"], each["faults"]) for each in described["suspects"]] == [
        ("m1_7.ogg", ["sounds more like 'music'"])
    ]


def test_a_model_from_the_command_is_left_alone_until_it_is_out_of_date(corpus, discrete):
    discrete.with_sensitivity(0.3, "stop").save(path := corpus / "words.earmark")
    original = path.read_bytes()
    with running(corpus) as studio:
        now = studio.call("GET", "corpus")
        assert (now["recipe"], now["model"]["is_current"], now["training"]["state"]) == ("discrete", True, "idle")
    assert path.read_bytes() == original
    shutil.copy(STOP, corpus / "stop")
    with running(corpus) as studio:
        assert studio.call("GET", "corpus")["model"]["is_current"] is False
        set_aside, model = studio.trained()["set_aside"], stored(studio)
    assert (model.recipe.name, sum(model.trained_on.takes), model.word_sensitivities) == ("discrete", 73, {"stop": 0.3})
    assert [path.read_bytes() for path in corpus.glob(".earmark/trash/*/words.earmark")] == [original]
    assert set_aside.endswith("words.earmark")
    with running(corpus) as studio:
        now = studio.call("GET", "corpus")
        assert (now["recipe"], now["model"]["is_current"], now["training"]["state"]) == ("discrete", True, "idle")


@pytest.mark.parametrize("obstacle", ["knows 'extra'", "is damaged"])
def test_a_model_that_the_folder_does_not_explain_is_replaced_only_on_request(corpus, standard, obstacle):
    original = standard.add("extra", STOP).to_bytes() if "extra" in obstacle else b"PK, but cut short"
    (corpus / "words.earmark").write_bytes(original)
    with running(corpus) as studio:
        studio.call("POST", "takes", MUSIC.read_bytes(), word="music")
        studio.http.get("model")
        assert obstacle in studio.call("GET", "corpus")["obstacle"]
        assert (corpus / "words.earmark").read_bytes() == original
        assert studio.train("discrete") == {"state": "done"}
        assert (studio.call("GET", "corpus")["obstacle"], len(stored(studio).words)) == ("", 6)
    assert [path.read_bytes() for path in corpus.glob(".earmark/trash/*/words.earmark")] == [original]


def test_nothing_is_learned_from_folders_that_may_not_be_words(tmp_path):
    shutil.copytree(CORPUS / "test", tmp_path / "test")
    with running(tmp_path) as studio:
        assert "not clear which folders" in studio.refusal("GET", "model")
        assert "not clear which folders" in studio.refusal("POST", "training")


def test_a_cancelled_change_of_recipe_keeps_the_model_and_its_recipe(studio):
    model = studio.http.get("model").content
    assert studio.call("POST", "training", recipe="discrete")["state"] == "running"
    assert studio.call("DELETE", "training") == {"state": "cancelled"}
    assert (studio.http.get("model").content, studio.call("GET", "corpus")["recipe"]) == (model, "standard")


@pytest.mark.parametrize("is_flat", [False, True])
def test_a_renamed_word_keeps_its_takes_and_settings(corpus, standard, is_flat):
    for path in sorted(corpus.glob("*/*")) * is_flat:
        path.rename(corpus / f"{path.parent.name}_{path.name}")
    for folder in [path for path in corpus.iterdir() if path.is_dir()] * is_flat:
        folder.rmdir()
    standard.save(corpus / "words.earmark")
    with running(corpus) as studio:
        studio.call("GET", "corpus")
        studio.call("PATCH", "settings", wake="stop", sensitivity=0.6)
        studio.call("PATCH", "words", word="stop", sensitivity=0.4)
        assert "already is a word 'music'" in studio.refusal("PATCH", "words", word="stop", name="Music")
        for name in "a/b", OTHER:
            assert "cannot" in studio.refusal("PATCH", "words", word="stop", name=name)
        for old, new in ("stop", "halt"), ("halt", "Halt"):
            studio.call("PATCH", "words", word=old, name=new)
            assert studio.hears(STOP) == new
        assert [studio.words()["Halt"][key] for key in ("takes", "is_wake", "sensitivity")] == [12, True, 0.4]
        assert (stored(studio).sensitivity, stored(studio).word_sensitivities) == (0.6, {"Halt": 0.4})
        studio.call("PATCH", "words", word="halt", sensitivity="")
        assert stored(studio).word_sensitivities == {}


def test_more_takes_of_a_large_word_count_while_a_deletion_waits_for_training(corpus):
    def syllabus():
        return Syllabus.of(Listing.of(corpus, []), Settings())

    for folder in set(corpus.iterdir()) - {corpus / "stop"}:
        shutil.rmtree(folder)
    taught = caught_up(Taught.nothing(StandardRecipe()), syllabus(), math.inf)
    (corpus / "stop" / "m1_0.ogg").unlink()
    shutil.copy(STOP, corpus / "stop")
    hurried = caught_up(taught, syllabus(), most_seconds=3)
    assert (hurried.model.trained_on.takes, syllabus().changed(hurried.lessons)) == ([13], ["stop"])
    patient = caught_up(hurried, syllabus(), math.inf)
    assert (patient.model.trained_on.takes, syllabus().changed(patient.lessons)) == ([12], [])
