import sys

import av
import numpy as np
import pytest
import soundfile
import soxr

from earmark import EarmarkError
from earmark.audio import files
from earmark.cli.demo import CORPUS

TAKE = CORPUS / "test" / "music" / "f3_0.ogg"
SAMPLES = files.read(TAKE).samples


@pytest.mark.parametrize(
    ("name", "subtype", "rate", "channels"),
    [
        ("a.wav", "PCM_U8", 22_050, [1]),
        ("a.WAV", "PCM_24", 48_000, [0.03]),
        ("a.wav", "FLOAT", 44_100, [1, -1]),
        ("a.flac", "PCM_16", 96_000, [0, 1]),
        ("语音.aiff", "PCM_16", 8000, [1, 1, 0.5]),
        ("a.mp3", "MPEG_LAYER_III", 44_100, [1]),
    ],
)
def test_any_format_gives_the_same_word(discrete, tmp_path, name, subtype, rate, channels):
    soundfile.write(tmp_path / name, np.outer(soxr.resample(SAMPLES, 16_000, rate), channels), rate, subtype)
    assert discrete.recognize(tmp_path / name).best == "music"


def write_phone_format(path, container, codec, samples=SAMPLES):
    with av.open(str(path), "w", container) as file:
        stream = file.add_stream(codec, rate=48_000, layout="mono")
        frame = av.AudioFrame.from_ndarray(soxr.resample(samples, 16_000, 48_000)[None], "fltp", "mono")
        frame.rate = 48_000
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return path


@pytest.mark.parametrize("form", [("a.m4a", "mp4", "aac"), ("a.webm", "webm", "libopus"), ("a.wav", "webm", "libopus")])
def test_phone_and_browser_recordings(discrete, tmp_path, monkeypatch, form):
    path = write_phone_format(tmp_path / form[0], *form[1:])
    assert discrete.recognize(path).best == "music"
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(EarmarkError, match="'phone' extra"):
        files.read(path)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.wav", b"", "empty"),
        ("a.wav", b"words" * 50, "not audio"),
        ("a.m4a", b"words" * 50, "not audio"),
        ("a.raw", b"12", "not audio"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(EarmarkError, match=f"{name}: .*{cause}"):
        files.read(tmp_path / name)


@pytest.mark.parametrize(
    ("samples", "cause"), [([], "no sound"), ([0, np.nan], "NaN"), (np.zeros(601 * 4000), "longer")]
)
def test_unusable_sound_is_refused(tmp_path, samples, cause):
    soundfile.write(tmp_path / "a.wav", samples, 4000, "FLOAT")
    with pytest.raises(EarmarkError, match=cause):
        files.read(tmp_path / "a.wav")


def test_samples_of_any_type_give_the_same_answer_as_their_file(discrete):
    expected, whole = discrete.recognize(TAKE), (SAMPLES * 32768).round()
    for samples in SAMPLES, whole.astype(np.int16), whole.astype(int).tolist(), np.stack([SAMPLES, SAMPLES]):
        assert discrete.recognize(samples, 16_000).scores == pytest.approx(expected.scores, rel=0.02)
    with pytest.raises(EarmarkError, match="rate"):
        discrete.recognize(SAMPLES)


@pytest.mark.parametrize("form", [("a.m4a", "mp4", "aac"), ("a.webm", "webm", "libopus"), ("a.aac", "adts", "aac")])
def test_a_span_of_a_phone_recording_is_that_part_of_the_whole(tmp_path, form):
    path = write_phone_format(tmp_path / form[0], *form[1:], np.tile(SAMPLES, 20))
    whole = files.read(path).samples
    for start in 0.5, 2.1, 11.3:
        part, first = files.read(path, (start, start + 1)).samples, round(start * 48_000)
        lags = np.correlate(whole[first - 100 : first + 48_100], part)
        assert abs(lags.argmax() - 100) <= 48  # WebM's times are whole milliseconds
