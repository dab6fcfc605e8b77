import io
import os
import struct
import threading

import av
import numpy as np
import pytest
import soundfile
import soxr

from earmark import EarmarkError, Take
from earmark.audio import decoder, files
from earmark.cli.demo import CORPUS

TAKE = CORPUS / "test" / "music" / "f3_0.ogg"
SAMPLES = files.read(TAKE).at_rate()
LONG = np.tile(SAMPLES, 8)
SECONDS = len(LONG) / 16_000


class Pipe(io.BytesIO):
    """A muxer cannot go back in this to write a length."""

    def seekable(self):
        return False


def encoded(container, codec, samples=LONG, rate=48_000, layout="mono", into=io.BytesIO):
    with av.open(content := into(), "w", container) as file:
        stream = file.add_stream(codec, rate=rate, layout=layout)
        frame = av.AudioFrame.from_ndarray(soxr.resample(samples, 16_000, rate)[None], "fltp", "mono")
        frame.rate = rate
        file.mux([packet for packet in (*stream.encode(frame), *stream.encode(None)) if packet.size])
    return content.getvalue()


def wav(samples=LONG, riff=None, data=None):
    soundfile.write(file := io.BytesIO(), samples, 16_000, format="WAV")
    content = bytearray(file.getvalue())
    for place, length in (4, riff), (40, data):
        if length is not None:
            content[place : place + 4] = length.to_bytes(4, "little")
    return bytes(content)


@pytest.mark.parametrize(
    ("name", "subtype", "rate", "channels"),
    [
        ("a.wav", "PCM_U8", 22_050, [1]),
        ("a.WAV", "PCM_24", 48_000, [0.03]),
        ("a.wav", "FLOAT", 44_100, [1, -1]),
        ("a.flac", "PCM_16", 96_000, [0, 1]),
        ("a.ogg", "VORBIS", 16_000, [1] * 8),
        ("语音.aiff", "PCM_16", 8000, [1, 1, 0.5]),
        ("a.mp3", "MPEG_LAYER_III", 44_100, [1]),
    ],
)
def test_any_format_gives_the_same_word(discrete, tmp_path, name, subtype, rate, channels):
    soundfile.write(tmp_path / name, np.outer(soxr.resample(SAMPLES, 16_000, rate), channels), rate, subtype)
    assert discrete.recognize(tmp_path / name).best == "music"
    if name != "a.mp3":
        assert files.read(tmp_path / name).samples == pytest.approx(soundfile.read(tmp_path / name)[0], abs=1e-4)


@pytest.mark.parametrize(
    ("container", "codec"),
    [
        ("mp4", "aac"),
        ("webm", "libopus"),
        ("ogg", "flac"),
        ("caf", "alac"),
        ("avi", "libmp3lame"),
        ("adts", "aac"),
    ],
)
def test_the_content_decides_the_format_and_not_the_name(discrete, tmp_path, container, codec):
    (tmp_path / "a.wav").write_bytes(encoded(container, codec, SAMPLES))
    assert discrete.recognize(tmp_path / "a.wav").best == "music"


def test_opus_in_caf(discrete, tmp_path):
    """As Apple's devices write it, and FFmpeg cannot."""
    with av.open(io.BytesIO(encoded("ogg", "libopus", SAMPLES))) as ogg:
        packets = [bytes(packet) for packet in ogg.demux() if packet.size]
    sizes = b"".join(bytes([0x80 | len(each) >> 7, len(each) & 0x7F]) for each in packets)
    chunks = {
        b"desc": struct.pack(">d4s5I", 48_000, b"opus", 0, 0, 960, 1, 0),
        b"pakt": struct.pack(">2q2i", len(packets), 960 * len(packets), 0, 0) + sizes,
        b"data": bytes(4) + b"".join(packets),
    }
    content = b"".join(name + struct.pack(">q", len(body)) + body for name, body in chunks.items())
    (tmp_path / "a.caf").write_bytes(b"caff\0\1\0\0" + content)
    assert discrete.recognize(tmp_path / "a.caf").best == "music"


UNTIDY = {
    "MP3 with no length": (1, lambda: encoded("mp3", "libmp3lame", into=Pipe)),
    "FLAC with no length": (1, lambda: encoded("flac", "flac", into=Pipe)),
    "WAV with no length": (1, lambda: wav(riff=0, data=0)),
    "WAV with an early length": (1, lambda: wav(riff=36 + 4096, data=4096)),
    "WAV with too great a length": (1, lambda: wav(riff=2**31, data=2**31 - 36)),
    "joined Oggs": (2, lambda: encoded("ogg", "libopus") + encoded("ogg", "libopus")),
    "joined MP3s": (2, lambda: encoded("mp3", "libmp3lame") * 2),
    "joined WAVs": (2, lambda: wav() * 2),
    "mono, then stereo": (2, lambda: encoded("adts", "aac") + encoded("adts", "aac", rate=32_000, layout="stereo")),
}


@pytest.mark.parametrize("case", UNTIDY)
def test_an_untidy_file_is_read_to_its_end(standard, tmp_path, case):
    repeats, make = UNTIDY[case]
    (tmp_path / "a").write_bytes(make())
    assert files.read(tmp_path / "a").seconds == pytest.approx(repeats * SECONDS, abs=0.15)
    assert standard.transcribe(tmp_path / "a").words == ["music"] * 8 * repeats


def test_tags_after_the_samples_are_not_sound(tmp_path):
    tags = b"LIST" + (400).to_bytes(4, "little") + b"INFO" + b"x" * 396
    (tmp_path / "a.wav").write_bytes(wav(riff=36 + 2 * len(LONG) + len(tags)) + tags)
    assert len(files.read(tmp_path / "a.wav").samples) == len(LONG)


@pytest.mark.parametrize(("container", "codec"), [("mp3", "libmp3lame"), ("ogg", "libopus"), ("mp4", "aac")])
def test_damage_in_the_middle_is_reported_and_the_rest_is_read(tmp_path, caplog, container, codec):
    content = bytearray(encoded(container, codec))
    content[len(content) // 2 : len(content) // 2 + 2000] = bytes(range(250)) * 8
    (tmp_path / "a").write_bytes(content)
    assert files.read(tmp_path / "a").seconds > 0.7 * SECONDS
    assert "a: is damaged or joined at" in caplog.text


def test_a_change_that_cannot_be_followed_is_an_error(tmp_path):
    (tmp_path / "a.ogg").write_bytes(encoded("ogg", "libopus") + encoded("ogg", "libopus", layout="stereo"))
    with pytest.raises(EarmarkError, match=f"changes its format, at {SECONDS:.1f} s"):
        files.read(tmp_path / "a.ogg")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
@pytest.mark.parametrize("make", [wav, lambda: encoded("flac", "flac"), lambda: encoded("ogg", "libopus")])
def test_a_named_pipe_gives_what_the_file_does(tmp_path, make):
    (tmp_path / "file").write_bytes(content := make())
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[content], daemon=True).start()
    assert np.array_equal(files.read(tmp_path / "pipe").samples, files.read(tmp_path / "file").samples)


def test_a_pipe_gives_its_sound_before_it_ends():
    reader, writer = os.pipe()
    threading.Thread(target=os.write, args=[writer, wav(LONG[:40_000], 0, 0)], daemon=True).start()
    with os.fdopen(reader, "rb") as pipe, os.fdopen(writer, "wb"), decoder.blocks(pipe) as (rate, blocks):
        assert (rate, len(next(blocks)) > 0) == (16_000, True)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.wav", b"", "empty"),
        ("a.wav", b"words" * 50, "not audio"),
        ("a.m4a", b"words" * 50, "not audio"),
        ("a.raw", b"12", "not audio"),
        ("a.wav", b"ffconcat version 1.0\nfile real.wav\n", "not audio"),
        ("a.m3u8", b"#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\nreal.wav\n#EXT-X-ENDLIST\n", "not audio"),
    ],
)
def test_a_bad_file_or_a_playlist_is_named_with_its_cause(tmp_path, monkeypatch, name, content, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "real.wav").write_bytes(wav())
    (tmp_path / name).write_bytes(content)
    with pytest.raises(EarmarkError, match=f"{name}: .*{cause}"):
        files.read(name)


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


def test_stereo_gives_one_answer_as_a_file_and_as_an_array_either_way_round(standard, tmp_path):
    stop = files.read(CORPUS / "test" / "stop" / "m4_0.ogg").at_rate()
    stereo = np.stack([np.pad(SAMPLES, (0, len(stop))), np.pad(stop * 0.7, (len(SAMPLES), 0))], axis=1)
    soundfile.write(path := tmp_path / "a.wav", stereo, 16_000, "FLOAT")
    events = list(standard.listener(16_000).events([stereo]))
    assert standard.transcribe(path).words == [event.word for event in events] == ["music", "stop"]
    for samples in stereo, stereo.T:
        assert standard.transcribe(samples, 16_000) == standard.transcribe(path)
        assert standard.recognize(samples, 16_000) == standard.recognize(path)
    assert list(standard.listener(16_000).events(np.array_split(stereo.T, 20, axis=1))) == events


@pytest.mark.parametrize("kind", [bytes, bytearray, memoryview])
def test_bytes_are_not_taken_for_samples(discrete, kind):
    content = kind((SAMPLES * 32767).astype(np.int16).tobytes())
    for use in discrete.recognize, discrete.transcribe, lambda given, rate: discrete.listener(rate).push(given):
        with pytest.raises(EarmarkError, match="frombuffer"):
            use(content, 16_000)


@pytest.mark.parametrize("form", [("mp4", "aac"), ("webm", "libopus"), ("mp3", "libmp3lame")])
def test_spans_are_exactly_those_parts_of_the_whole(tmp_path, form):
    (path := tmp_path / "a").write_bytes(encoded(*form))
    whole, spans = files.read(path).samples, [(0, 0.5), (0.25, 6), (2.5, 3), (6.5, 99)]
    for (start, end), part in zip(spans, files.read_spans(path, spans), strict=True):
        assert np.array_equal(part.samples, whole[round(start * 48_000) : round(end * 48_000)])


def test_a_labelled_recording_is_decoded_once_however_many_labels_it_has(discrete, tmp_path, monkeypatch):
    (path := tmp_path / "a.mp3").write_bytes(encoded("mp3", "libmp3lame"))
    opened = []
    monkeypatch.setattr(files, "blocks", lambda *given: opened.append(given) or decoder.blocks(*given))
    takes = [Take(path, "music", span=(n * SECONDS / 8, (n + 1) * SECONDS / 8)) for n in (7, 20, 0, 3, 5)]
    first, late, *rest = discrete.recognize_files(takes)
    assert [answer.best for answer in (first, *rest)] == ["music"] * 4
    assert "ends before the label" in str(late)
    assert len(opened) == 1
