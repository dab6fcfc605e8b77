"""Strings of words and streams."""

import csv
import itertools
import json
import re
import subprocess
import sys
import tracemalloc
from functools import reduce

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st

import earmark
from earmark.audio import endpoints, files
from earmark.audio.spectrum import HOP, mel_powers
from earmark.cli.demo import CORPUS
from earmark.speech.corpus import read_corpus
from earmark.speech.decoding.grammar import Grammar
from earmark.speech.training.transcripts import cut_into_words

SAID = ["music", "你好", "stop", "stop", "lights on"]
UNTAUGHT = ["gracias", "Fenster", "lights on"]


def spoken(words, pause, voice="m1_0", rng=None):
    """The words one after another over faint noise, and when each starts and ends."""
    parts, rng = [np.zeros(8000)], rng or np.random.default_rng(0)
    for word in words:
        samples = files.read(CORPUS / "train" / word / f"{voice}.ogg").at_rate()
        part = endpoints.spoken_part(mel_powers(samples, 30, 7600.0))
        parts += [samples[part.start * HOP : part.stop * HOP], np.zeros(int(16_000 * pause))]
    whole = np.concatenate([*parts, np.zeros(8000)])
    times = np.cumsum([len(part) for part in parts])[:-1].reshape(-1, 2) / 16_000
    return (whole + rng.normal(0, 0.001, len(whole))).astype(np.float32), times


@pytest.mark.parametrize("pause", [0, 0.4])
def test_transcription_finds_the_words_and_their_times(model, pause):
    samples, times = spoken(SAID, pause)
    transcript = model.transcribe(samples, 16_000)
    assert transcript.words == SAID
    np.testing.assert_allclose(transcript.times, times, atol=0.2)
    assert model.transcribe(np.zeros(8000), 16_000).words == []


def test_a_grammar_restricts_a_transcript(standard):
    samples = spoken(["music", "stop"], 0.1)[0]
    assert standard.transcribe(samples, 16_000, "music (stop | lights on)+").words == ["music", "stop"]
    assert standard.transcribe(samples, 16_000, "music (gracias | lights on)").words == []
    assert standard.transcribe(spoken(["music", "stop"], 1)[0], 16_000, "music | Fenster gracias").words == ["music"]


@pytest.mark.parametrize("grammar", [None, "(music | stop | 你好)+"])
def test_other_speech_is_not_written_down_as_the_nearest_word(standard, grammar):
    fewer = standard.remove("gracias").remove("Fenster").remove("lights on")
    for words, pause in (["gracias"], 0), (["lights on", "Fenster"], 0.5), (["Fenster", "gracias", "lights on"] * 3, 0):
        assert fewer.transcribe(spoken(words, pause)[0], 16_000, grammar).words == []


@pytest.mark.parametrize(("seed", "rate"), [(0, 16_000), (1, 44_100)])
def test_any_chunking_gives_the_same_events(model, seed, rate):
    samples, times = spoken(SAID, 0.8)
    samples = soxr.resample(samples, 16_000, rate)
    whole = list(model.listener(rate).events([samples]))
    assert [event.word for event in whole] == SAID
    np.testing.assert_allclose([(event.start, event.end) for event in whole], times, atol=0.2)
    cuts = np.sort(np.random.default_rng(seed).integers(len(samples), size=200))
    assert list(model.listener(rate).events(np.split(samples, [0, *cuts]))) == whole


def test_an_event_comes_soon_after_its_word(standard):
    (samples, times), listener, delays = spoken(SAID, 1), standard.listener(16_000), []
    for start in range(0, len(samples), HOP):
        delays += [(start + HOP) / 16_000 for _ in listener.push(samples[start : start + HOP])]
    assert np.median(delays - times[:, 1]) < 0.35


def test_other_speech_and_noise_give_no_event(standard):
    fewer, noise = (
        reduce(earmark.Recognizer.remove, UNTAUGHT, standard),
        np.random.default_rng(0).normal(0, 0.1, 80_000),
    )
    blocks = [spoken(UNTAUGHT * 3, 0)[0], spoken(UNTAUGHT, 0.8, "f2_1")[0], noise, spoken(["stop"], 0)[0]]
    assert [event.word for event in fewer.listener(16_000).events(blocks)] == ["stop"]


def test_a_word_at_the_very_end_is_found_in_inverted_stereo(standard):
    samples, times = spoken(["stop"], 0)
    stereo = np.outer(samples[: int(16_000 * times[0, 1])], [32_000, -32_000]).astype(np.int16)
    assert [event.word for event in standard.listener(16_000).events([stereo])] == ["stop"]


def test_under_a_grammar_an_event_is_a_whole_sentence(standard):
    blocks = [spoken(words, 0.15)[0] for words in (["stop"], ["music", "stop"], ["你好"], ["gracias", "stop", "stop"])]
    events = standard.listener(16_000, "music stop; gracias stop+").events(blocks)
    assert [event.word for event in events] == ["music stop", "gracias stop stop"]


def test_memory_does_not_grow_and_times_do_not_drift(standard):
    samples, listener, held = soxr.resample(spoken(["stop"], 3)[0], 16_000, 22_050), standard.listener(22_050), []
    first = listener.push(samples)[0]
    tracemalloc.start()
    for _ in range(60):
        [last] = listener.push(samples)
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert max(held[30:]) < max(held[:10]) + 50_000
    assert last.start - first.start == pytest.approx(60 * len(samples) / 22_050, abs=0.06)


@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        ("a (b | c)", "a(b|c)"),
        ("a [b] c* | B+", "ab?c*|b+"),
        ("X = a | b c\n# a comment\n(X? c)+ a; c", "((a|bc)?c)+a|c"),
        ('WORD "a" [b [c]]', "[abc]a(bc?)?"),
        ("（a｜b）“c”", "(a|b)c"),
        ("a + + b ?? c+ ?", "a+b?c*"),
    ],
)
def test_a_grammar_allows_what_its_regular_expression_does(text, pattern):
    grammar = Grammar.parse(text, "abc")
    for words in (words for length in range(1, 6) for words in itertools.product(range(3), repeat=length)):
        allowed = grammar.first
        for word in words:
            slots = {slot for slot in allowed if grammar.words[slot] == word}
            allowed = {following for slot in slots for following in grammar.follows[slot]}
        assert bool(slots & grammar.last) == bool(re.fullmatch(pattern, "".join("abc"[word] for word in words)))


def test_a_grammar_knows_digits_and_phrases():
    assert Grammar.parse("dial up DIGIT+", ["dial", "dial up", "one", "三", "up"]).words == [1, 2, 3]


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*'ab()[]|?*+=;"\n', "X", "zz"])).map(" ".join))
def test_any_text_is_a_grammar_or_gets_a_message(text):
    try:
        assert Grammar.parse(text, "ab").first
    except earmark.EarmarkError as error:
        assert str(error).startswith("The grammar")


def test_training_from_transcripts(tmp_path):
    rng, rows, true_middles = np.random.default_rng(0), [], []
    for number, voice in enumerate(["m1", "m2", "m3", "f1", "f2", "f4"] * 5):
        words = rng.choice(["music", "stop", "gracias", "你好"], rng.integers(2, 6))
        samples, times = spoken(words, rng.uniform(0, 0.05), f"{voice}_{number % 2}", rng)
        soundfile.write(tmp_path / f"{number}.wav", samples, 16_000)
        rows.append((f"{number}.wav", ", ".join(words) + ".", voice))
        true_middles.append(times[1:, 0])
    with (tmp_path / "said.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("path", "text", "speaker"), *rows])
    cuts = cut_into_words(read_corpus(tmp_path / "said.csv"), lambda *_: None)
    errors = [abs(take.span[0] - true_middles[int(take.path.stem)][take.place - 1]) for take in cuts if take.place]
    assert np.median(errors) < 0.06
    sounds = [files.read(tmp_path / name) for name, _, _ in rows]
    soundfile.write(long := tmp_path / "long.wav", np.concatenate([sound.samples for sound in sounds]), 16_000)
    ends = np.cumsum([0] + [sound.seconds for sound in sounds]).tolist()
    spans = [earmark.Take(long, row[1], span=(ends[n], ends[n + 1]), is_transcript=True) for n, row in enumerate(rows)]
    starts = sorted(take.span[0] for take in cut_into_words(read_corpus(spans), lambda *_: None))
    assert starts == pytest.approx(sorted(take.span[0] + ends[int(take.path.stem)] for take in cuts), abs=0.05)
    model = earmark.train(tmp_path / "said.csv")
    assert model.transcribe(spoken(SAID[:4], 0, "f1_1")[0], 16_000).words == SAID[:4]


@pytest.fixture
def files_to_hear(standard, tmp_path):
    standard.save(tmp_path / "words.earmark")
    soundfile.write(tmp_path / "stream.wav", spoken(SAID, 0.8)[0], 16_000)
    return tmp_path / "words.earmark", tmp_path / "stream.wav"


def test_the_commands_print_json_and_labels(run, files_to_hear):
    assert json.loads(run("transcribe", *files_to_hear, "--json")[1])["words"] == SAID
    assert [json.loads(line)["word"] for line in run("listen", *files_to_hear, "--json")[1].splitlines()] == SAID
    files_to_hear[1].with_suffix(".txt").write_text(run("listen", *files_to_hear, "--labels")[1], encoding="utf-8")
    assert sorted(take.word for take in read_corpus(files_to_hear[1])) == sorted(SAID)


def test_raw_pcm_and_a_command_that_gets_the_word_as_data(standard, tmp_path):

    hostile = "$(touch x); 'a' \"b\""
    standard.rename("stop", hostile).save(tmp_path / "m")
    (tmp_path / "act.py").write_text("import sys, pathlib; pathlib.Path('got').write_text(repr(sys.argv[1:]))")
    command = [
        sys.executable,
        "-m",
        "earmark",
        "listen",
        "m",
        "-",
        "--rate",
        "16000",
        "--run",
        f'"{sys.executable}" act.py',
    ]
    pcm = (spoken(["stop"], 0)[0] * 32_000).astype("<i2").tobytes() + b"\0"
    subprocess.run(command, input=pcm, cwd=tmp_path, check=True, capture_output=True)
    assert (tmp_path / "got").read_text() == repr([hostile])
    assert not (tmp_path / "x").exists()


def test_a_long_recording_is_transcribed_in_pieces(standard, monkeypatch):
    samples = spoken(SAID * 4, 0.1)[0]
    whole = standard.transcribe(samples, 16_000, "Fenster? WORD+ lights on")
    monkeypatch.setattr("earmark.audio.stream._PIECE", 1700)
    assert standard.transcribe(samples, 16_000, "Fenster? WORD+ lights on") == whole
    assert whole.words == SAID * 4


def test_a_word_in_the_middle_of_talk_gives_no_event(standard):
    (talk, spans), (stop, [span]) = spoken(UNTAUGHT * 2, 0), spoken(["stop"], 0)
    fewer = reduce(earmark.Recognizer.remove, UNTAUGHT, standard)
    talk, stop = (
        talk[int(16_000 * spans[0, 0]) : int(16_000 * spans[-1, 1])],
        stop[slice(*(16_000 * span).astype(int))],
    )
    heard = [fewer.listener(16_000).events([talk, gap, stop, gap, talk]) for gap in (np.zeros(0), np.zeros(12_000))]
    assert [[event.word for event in events] for events in heard] == [[], ["stop"]]
