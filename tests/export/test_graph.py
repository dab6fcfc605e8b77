"""The exported listener, under onnxruntime, reports what `Listener` does."""

import json
import sys
from dataclasses import replace

import numpy as np
import onnx
import pytest
import soundfile

import earmark
from earmark.export import onnx_bytes
from earmark.export.state import StateLayout
from earmark.export.step import Step

from ..speech.test_live import SAID, spoken
from ..test_stored_models import STORED
from .streams import medley

onnxruntime = pytest.importorskip("onnxruntime")


class Host:
    """All that the contract asks."""

    def __init__(self, model):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(model if isinstance(model, bytes) else onnx_bytes(model), options)
        facts = self.session.get_modelmeta().custom_metadata_map
        self.words, self.rate, self.block = (json.loads(facts[name]) for name in ("words", "rate", "block"))
        self.state = np.zeros(self.session.get_inputs()[1].shape, np.float32)

    def events(self, samples):
        samples, found = np.pad(samples, (0, self.rate)), []
        for stop in range(self.block, len(samples), self.block):
            inputs = {"samples": samples[stop - self.block : stop], "state": self.state}
            self.state, word, *ago, confidence = self.session.run(
                ["next_state", "word", "start", "end", "confidence"], inputs
            )
            found += [(self.words[word], *(stop / self.rate - np.array(ago)), confidence)] if word != -1 else []
        return found


def assert_same(found, model, samples, tolerance=0.002):
    expected = list(model.listener(16_000).events([samples]))
    assert [word for word, *_ in found] == [event.word for event in expected]
    numbers = [(event.start, event.end, event.confidence) for event in expected]
    assert np.array([own for _, *own in found]) == pytest.approx(np.array(numbers), abs=tolerance)


@pytest.fixture(scope="module")
def graph(standard):
    return onnx_bytes(standard)


def test_the_file_keeps_the_contract(graph, standard):
    onnx.checker.check_model(model := onnx.load_from_string(graph), full_check=True)
    assert [each.domain for each in model.opset_import] == [""]
    host = Host(graph)
    assert (tuple(host.words), host.rate, len(graph) < 4e6) == (standard.words, 16_000, True)
    floats, state = "tensor(float)", list(host.state.shape)
    assert {each.name: (each.type, each.shape) for each in host.session.get_inputs() + host.session.get_outputs()} == {
        "samples": (floats, [host.block]),
        **dict.fromkeys(["state", "next_state"], (floats, state)),
        "word": ("tensor(int64)", []),
        **dict.fromkeys(["start", "end", "confidence"], (floats, [])),
    }


def test_it_hears_what_the_listener_does(graph, standard):
    assert_same(found := Host(graph).events(medley()), standard, medley())
    assert len(found) > 20


@pytest.mark.parametrize("change", ["sensitivities", "everything", "impostors", "one word", "names"])
def test_it_follows_what_the_model_has_been_told(standard, change, tmp_path):
    model = standard
    if change == "sensitivities":
        model = model.with_sensitivity(0.97).with_sensitivity(0, "stop").with_sensitivity(0.001, "music")
    elif change == "everything":
        model = model.with_sensitivity(1)
    elif change == "impostors":
        soundfile.write(tmp_path / "other.wav", spoken(["music"], 0, "f1_0")[0], 16_000)
        model = model.add("_other_", tmp_path / "other.wav")
    elif change == "one word":
        model = earmark.load(STORED / "typed-3.earmark")
        for word in set(model.words) - {"stop"}:
            model = model.remove(word)
    else:
        model = model.rename("stop", 'a "b", <c> \\ ☃')
    assert_same(found := Host(model).events(medley()), model, medley())
    assert found


def test_a_model_of_telephone_speech_hears_no_more_than_it_learned_from(standard):
    model = replace(standard, trained_on=replace(standard.trained_on, rate=8000))
    whistling = medley() + 0.3 * np.sin(np.arange(len(medley())) * 2 * np.pi * 6000 / 16_000).astype(np.float32)
    assert_same(found := Host(model).events(whistling), model, whistling, 0.005)
    assert len(found) > 15


def test_two_words_that_are_accepted_at_once_are_both_reported(graph, standard):
    samples, listener = spoken(SAID * 2, 0.04, "f1_0")[0], standard.listener(16_000)
    assert max(len(listener.push(block)) for block in np.array_split(samples, len(samples) // 600)) == 2
    assert_same(Host(graph).events(samples), standard, samples)


def test_faulty_samples_leave_no_trace_and_the_level_does_not_matter(graph):
    host, samples = Host(graph), spoken(SAID, 0.7)[0]
    assert not host.events(np.resize(np.float32([np.nan, np.inf, -3e38, 0]), 8000))
    assert np.isfinite(host.state).all()
    assert [word for word, *_ in host.events(samples * 32_768)] == SAID


def test_a_year_of_listening_changes_nothing(graph, standard):
    first, host, samples = Step(standard).start(), Host(graph), spoken(SAID, 0.7)[0]
    later = first._replace(spotter=first.spotter._replace(time=25 * 86_400 * 365 + 1))
    later.spotter.tokens.origins[:] = later.spotter.time
    host.state = StateLayout(first).packed(later).astype(np.float32)
    assert_same(host.events(samples), standard, samples)


def test_the_command_writes_beside_the_model_and_replaces_only_its_own_file(run, standard, tmp_path):
    standard.save(path := tmp_path / "words.earmark")
    assert run("export", path)[0] == 0
    assert run("export", path, "--sensitivity", 0)[0] == 0
    assert not Host((tmp_path / "words.onnx").read_bytes()).events(spoken(["stop"], 0)[0])
    onnx.save(onnx.helper.make_model(onnx.GraphProto(), producer_name="other"), tmp_path / "other.onnx")
    for taken in path, tmp_path / "other.onnx":
        before, (status, _, err) = taken.read_bytes(), run("export", path, "-o", taken)
        assert (status, taken.read_bytes()) == (1, before)
        assert f"{taken}: exists and is not an ONNX file that earmark exported" in err


@pytest.mark.parametrize(
    ("name", "options", "reason"),
    [
        ("discrete-3", [], "its recipe, discrete,"),
        ("pretrained-3", [], "needs Whisper's encoder"),
        ("standard-2", [], "an earlier release"),
        ("standard-3", ["--grammar", "stop+"], "A grammar cannot be exported"),
        ("standard-3", ["--wake", "stop"], "A wake word cannot be exported"),
    ],
)
def test_what_cannot_be_exported_is_refused_with_the_reason(run, name, options, reason, tmp_path):
    status, _, err = run("export", STORED / f"{name}.earmark", "--web", tmp_path / "page", *options)
    assert (status, list(tmp_path.iterdir())) == (1, [])
    assert reason in err


def test_a_missing_extra_is_named(standard, monkeypatch):
    monkeypatch.delitem(sys.modules, "earmark.export.onnx_model", raising=False)
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(earmark.EarmarkError, match="'export' extra"):
        onnx_bytes(standard)
