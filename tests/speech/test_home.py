"""A wake word, each word's sensitivity, learning from mistakes, and measuring on long recordings."""

import json

import numpy as np
import pytest
import soundfile

import earmark
from earmark.audio import files
from earmark.cli.demo import CORPUS
from earmark.serve.home import session
from earmark.serve.home.keeper import Keeper

from .test_live import SAID, spoken


def tight(word):
    samples = files.read(CORPUS / "test" / word / "m4_0.ogg").at_rate()
    loud = np.flatnonzero(abs(samples) > 0.006)
    return samples[loud[0] : loud[-1]]


def heard(model, samples, pieces=1, **options):
    events = model.listener(16_000, **options).events(np.array_split(samples, pieces))
    return [(event.kind, event.word) for event in events]


@pytest.mark.parametrize("pause", [0, 0.2, 1.5])
def test_a_command_counts_only_just_after_the_wake_word(standard, pause):
    parts = [spoken(words, gap)[0] for words, gap in ((["stop"], 1), (["gracias", "music"], pause), (["stop"], 1))]
    samples = np.concatenate([*parts, spoken(["gracias", "stop"], 2.6)[0]])
    expected = [("wake", "gracias"), ("word", "music"), ("wake", "gracias"), ("timeout", "gracias")]
    assert (
        heard(standard, samples, wake="Gracias", wait=2)
        == heard(standard, samples, 311, wake="gracias", wait=2)
        == expected
    )


def test_a_timeout_comes_when_it_is_due_and_a_wake_word_goes_with_a_grammar(standard):
    listener = standard.listener(16_000, "music stop", wake="gracias", wait=1)
    wake, timeout = listener.push(spoken(["gracias"], 1.5)[0])
    assert (timeout.kind, timeout.start) == ("timeout", pytest.approx(wake.end + 1))
    assert [event.word for event in listener.events([spoken(["gracias", "music", "stop"], 0.1)[0]])] == [
        "gracias",
        "music stop",
    ]
    for options, message in (
        ({"wake": "hey"}, "no word 'hey'"),
        ({"wake": "stop", "grammar": "stop music"}, "Leave it out"),
    ):
        with pytest.raises(earmark.EarmarkError, match=message):
            standard.listener(16_000, **options)


@pytest.fixture(scope="module")
def nested(standard, tmp_path_factory):
    """With "music stop" as a word of its own, beside "music"."""
    folder = tmp_path_factory.mktemp("phrases")
    for voice in "m1_0", "m2_0", "f1_0":
        soundfile.write(folder / f"{voice}.wav", spoken(["music", "stop"], 0, voice)[0], 16_000)
    return standard.add("music stop", sorted(folder.iterdir()))


@pytest.mark.parametrize("pause", [0, 0.1, 0.2, 0.3])
def test_the_longest_match_wins(nested, pause):
    assert heard(nested, spoken(["music", "stop"], pause, "m1_1")[0]) == [("word", "music stop")]
    assert heard(nested, spoken(["music", "stop"], 1, "m1_1")[0]) == [("word", "music"), ("word", "stop")]


def test_only_a_word_that_starts_another_waits(standard, nested):
    def delay(model, word):
        listener, blocks = model.listener(16_000), np.array_split(spoken([word], 2)[0], 200)
        return next(listener.seconds - event.end for block in blocks for event in listener.push(block))

    assert delay(nested, "gracias") == pytest.approx(delay(standard, "gracias"), abs=0.05)
    assert delay(nested, "music") > delay(standard, "music") + 0.2


@pytest.mark.parametrize("pause", [0.05, 0.1])
def test_commands_in_a_quick_row_are_all_heard_and_an_untaught_word_does_not_hide_them(standard, pause):
    said = ["music", "stop", "gracias", "Fenster", "lights on", "music", "gracias", "stop"]
    parts = [np.pad(tight(word), (0, round(pause * 16_000))) for word in said]
    samples = np.pad(np.concatenate(parts), 16_000)
    samples += np.random.default_rng(0).normal(0, 0.003, len(samples))
    assert [word for _, word in heard(standard, samples)] == said
    assert heard(standard, samples, 177) == heard(standard, samples)
    assert [word for _, word in heard(standard.remove("Fenster"), samples)] == [w for w in said if w != "Fenster"]


def test_each_word_of_a_sentence_must_pass(standard):
    rng, talk = np.random.default_rng(0), spoken(["Fenster", "你好", "lights on"] * 3, 0, "f2_0")[0]
    for _ in range(8):
        alone = spoken(["gracias"], 1)[0]
        behind = 0.3 * talk[rng.integers(8000, len(talk) - len(alone)) :][: len(alone)]
        assert heard(standard, alone + behind, grammar="gracias (music | stop)") == []


def test_a_word_keeps_its_own_sensitivity(run, standard, tmp_path):
    standard.save(path := tmp_path / "m")
    assert run("sensitivity", path, 0, "--word", "STOP")[0] == run("rename", path, "stop", "unlock")[0] == 0
    model = earmark.load(path).remove("Fenster").with_sensitivity(0.6)
    assert (model.word_sensitivities, model.remove("unlock").word_sensitivities) == ({"unlock": 0}, {})
    samples = spoken(["music", "stop"], 1)[0]
    assert heard(model, samples) == [("word", "music")]
    assert model.transcribe(samples, 16_000).words == ["music"]
    assert model.recognize(CORPUS / "test" / "stop" / "m4_0.ogg").word is None


def test_a_kept_false_alarm_cures_the_next_one(run, standard, tmp_path):
    def twin(seed):
        """The word without its end, each time in other noise."""
        samples = np.pad(spoken(["gracias"], 0)[0][:-10_000], (seed * 99, 16_000))
        return samples + np.random.default_rng(seed).normal(0, 0.003, len(samples))

    standard.save(model := tmp_path / "m")
    soundfile.write(stream := tmp_path / "a.wav", twin(0), 16_000)
    assert "gracias" in run("listen", model, stream, "--keep", tmp_path / "kept")[1]
    [kept] = (tmp_path / "kept").glob("*_hit_*_gracias.wav")
    assert heard(earmark.load(model), twin(1)) == [("word", "gracias")]
    assert run("add", model, "_other_", kept)[0] == 0
    assert heard(earmark.load(model), twin(1)) == []
    assert heard(earmark.load(model), spoken(["gracias"], 0)[0]) == [("word", "gracias")]


def test_near_misses_are_kept_and_the_folder_is_bounded(standard, tmp_path):
    samples = spoken(["stop"], 0.5)[0]
    [hit] = standard.listener(16_000).events([samples])
    [miss, *_] = standard.with_sensitivity((1 - hit.strength) / 2).listener(16_000, near_misses=True).events([samples])
    assert miss.kind == "near miss"
    (tmp_path / "mine.wav").write_bytes(bytes(200_000))
    for event in hit, hit, hit, hit, miss:
        (keeper := Keeper(tmp_path, 100_000)).hear(samples, 16_000, 0)
        keeper.keep(event)
    *kept, mine = sorted(tmp_path.iterdir())
    assert (mine.name, "_miss_" in kept[-1].name) == ("mine.wav", True)
    assert 50_000 < sum(path.stat().st_size for path in kept) <= 100_000
    assert standard.recognize(kept[-1]).word == "stop"


def test_a_changed_model_is_picked_up_and_a_damaged_one_is_not(standard, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(session, "_CHECK_SECONDS", 0)
    standard.save(path := tmp_path / "m")
    samples = spoken(["stop"], 0.5)[0]

    def blocks():
        for change in lambda: None, lambda: standard.rename("stop", "halt").save(path), lambda: path.write_text("PK"):
            change()
            yield 16_000, samples

    events = list(session.Session(path, lambda: earmark.load(path), earmark.Recognizer.listener).events(blocks()))
    assert [event.word for event in events] == ["stop", "halt", "halt"]
    assert np.diff([event.start for event in events]) == pytest.approx([len(samples) / 16_000] * 2, abs=0.1)
    assert "The earlier model stays in use" in caplog.text


def test_evaluating_long_recordings_gives_misses_against_false_alarms(run, standard, tmp_path):
    samples, times = spoken([*SAID, "gracias"], 0.8)
    (tmp_path / "long").mkdir()
    soundfile.write(tmp_path / "long" / "a.wav", samples, 16_000)
    said = ["Fenster", *SAID[1:]]  # the first is mislabelled, and the last has no label
    (tmp_path / "long" / "a.txt").write_text(
        "".join(f"{a}\t{b}\t{word}\n" for (a, b), word in zip(times, said, strict=False)), "utf-8"
    )
    standard.save(model := tmp_path / "m")
    result = json.loads(run("evaluate", model, tmp_path / "long", "--json")[1])["listening"]
    [usual] = [each for each in result["points"] if each["sensitivity"] == 0.5]
    assert (usual["missed"], usual["false_alarms"]) == (0.2, 2)
    assert usual["false_alarms_per_hour"] == pytest.approx(2 * 3600 / files.read(tmp_path / "long" / "a.wav").seconds)
    assert "the highest sensitivity is 0.95" in run("evaluate", model, tmp_path / "long", "--false-alarms", 10_000)[1]
