import os
import shutil
import unicodedata

import numpy as np
import pytest
import soundfile
import soxr
from praatio import textgrid

import earmark
from earmark import EarmarkError, Take
from earmark.audio import files
from earmark.audio.sound import Sound
from earmark.audio.wav import as_wav
from earmark.cli.demo import CORPUS
from earmark.speech.corpus import read_corpus
from earmark.speech.corpus.writing import add_take


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return folder


def labels(corpus):
    return [(take.word, take.speaker) for take in read_corpus(corpus)]


def test_word_folders_name_words_and_speakers_and_strays_are_ignored(tmp_path):
    touch(tmp_path, "lights on/ann_lee_1.wav", "开/ann_lee_nohash_0.FLAC", "开/bo_2.m4a", "开/._1.wav", "开/notes.txt")
    touch(tmp_path, ".DS_Store", "README.md", "_background_noise_/tap.wav", "__MACOSX/开/._1.wav", ".git/a.wav")
    assert labels(tmp_path) == [("_background_noise_", None), ("lights on", "ann_lee"), ("开", "ann_lee"), ("开", "bo")]


def test_a_prefix_that_never_crosses_words_is_not_a_speaker(tmp_path):
    assert labels(touch(tmp_path, "on/on_1.wav", "off/off_1.wav")) == [("off", None), ("on", None)]


def test_a_flat_folder_merges_spellings_of_one_word(tmp_path):
    touch(tmp_path, "café_1.wav", unicodedata.normalize("NFD", "café_2.wav"), "CAFÉ_3.wav", "tea_a_b.wav", "README")
    assert labels(tmp_path) == [("café", None)] * 3 + [("tea", None)]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["on/1.wav", "off/notes.txt"], "off: this word has no"),
        (["on1.wav"], "does not say its word"),
        (["README"], "no recordings"),
    ],
)
def test_a_folder_that_cannot_be_understood_says_why(tmp_path, names, message):
    with pytest.raises(EarmarkError, match=message):
        read_corpus(touch(tmp_path, *names))


CLEAN = "path,word,speaker\nclips/1.wav,né,a\nclips/2.wav,007,b\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        ("sep=;\nMy words;;\n\n" + CLEAN.replace(",", ";") + ";;\n").encode(),
        CLEAN.replace("path,word", "Path , WORD").replace("/", "\\").replace(",a", ", A ").encode(),
        CLEAN.partition("\n")[2].encode(),
        (CLEAN + CLEAN).encode(),
        'note,speaker,word,path\r"x, y",a,né,clips/1.wav\r,b,007,clips/2.wav'.encode(),
    ],
)
def test_a_manifest_reads_the_same_however_it_was_saved(tmp_path, content):
    touch(tmp_path, "clips/1.wav", "clips/2.wav")
    (tmp_path / "words.csv").write_bytes(content)
    takes = [(take.path, take.word, take.speaker) for take in read_corpus(tmp_path / "words.csv")]
    assert takes == [(tmp_path / "clips/2.wav", "007", "b"), (tmp_path / "clips/1.wav", "né", "a")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.encode("cp1252"), "line 2: is not UTF-8"),
        (b"file,label\n1.wav,on", "no header"),
        (b"path,word\n1.wav,\n", "line 2: has no word"),
        (b"path,word\n1.wav,on, please\n", "line 2: has too many cells"),
        (b"path,word\n1.wav,on\n1.wav,off", "both as 'on' and as 'off'"),
    ],
)
def test_an_ambiguous_manifest_says_why(tmp_path, content, message):
    (tmp_path / "words.csv").write_bytes(content)
    with pytest.raises(EarmarkError, match=message):
        read_corpus(tmp_path / "words.csv")


GRID = [(speaker, word) for speaker in ("ann", "bo") for word in ("off", "on")]
MEANT = [("off", "ann"), ("off", "bo"), ("on", "ann"), ("on", "bo")]


@pytest.mark.parametrize(
    ("layout", "cure"),
    [
        ("{speaker}/{word}/1.wav", "{speaker}/{word}"),
        ("{word}/{speaker}/1.wav", "{word}/{speaker}"),
        ("unzipped/{word}/{speaker}_1.wav", "unzipped"),
    ],
)
def test_nested_folders_are_not_guessed_at_and_the_message_gives_the_cure(tmp_path, layout, cure):
    touch(tmp_path, *(layout.format(speaker=speaker, word=word) for speaker, word in GRID))
    with pytest.raises(EarmarkError, match="not clear which folders are the words") as refusal:
        read_corpus(tmp_path)
    assert f'"{tmp_path / cure}"' in str(refusal.value)
    assert sorted(labels(tmp_path / cure)) == MEANT


@pytest.mark.parametrize("layout", ["{part}/{word}/1.wav", "{part}/{word}_1.wav", "recordings/{word}_{part}.wav"])
def test_the_parts_of_a_corpus_are_not_words(tmp_path, layout):
    touch(tmp_path, *(layout.format(part=part, word=word) for part in ("train", "Test") for word in ("on", "off")))
    with pytest.raises(EarmarkError, match=r"not clear which folders|parts of a corpus"):
        read_corpus(tmp_path)


def test_a_lone_word_folder_may_be_a_flat_corpus(tmp_path, caplog):
    assert labels(touch(tmp_path, "hey/ann_1.wav", "hey/bo_1.wav")) == [("hey", "ann"), ("hey", "bo")]
    assert f'If those are the words, give "{tmp_path / "hey"}"' in caplog.text


def test_a_word_may_be_called_test(tmp_path):
    assert labels(touch(tmp_path, "test/me_1.wav", "test/me_2.wav")) == [("test", "me")] * 2


@pytest.mark.parametrize("other", ["lights_off_1.wav", "lights_off1.wav", "lights_1.wav"])
def test_underscores_do_not_silently_merge_words(tmp_path, other):
    touch(tmp_path, "lights_on_1.wav", "stop_1.wav", other)
    with pytest.raises(EarmarkError, match="'lights_on' may be one word or several"):
        read_corpus(tmp_path)


def test_a_pattern_says_how_names_are_made(tmp_path, caplog):
    touch(tmp_path, "lights_on_1.wav", "lights_off_1.wav", "stray.wav", "_other_/a.wav")
    assert [word for word, _ in labels(tmp_path / "{word}_{take}")] == ["_other_", "lights_off", "lights_on"]
    assert "stray.wav" in caplog.text


def test_names_that_go_with_every_word_are_not_part_of_it(tmp_path, caplog):
    touch(tmp_path, *(f"{word}_{speaker}_0.wav" for speaker, word in GRID))
    assert labels(tmp_path) == [(word, None) for word, _ in MEANT]
    assert "they are all taken for 'off'" in caplog.text
    assert labels(tmp_path / "{word}_{speaker}_{take}.wav") == MEANT


@pytest.mark.skipif(os.name != "posix", reason="needs links")
def test_links_and_odd_names_are_takes_and_all_else_is_named(tmp_path, caplog):
    words, sound = touch(tmp_path / "words", "on/notes.txt", "_old/1.wav", "on/.DS_Store"), CORPUS / "test" / "stop"
    for name in "1.dat", "2":
        shutil.copy(sound / "m4_0.ogg", words / "on" / name)
    for name, target in ("3", sound / "m4_0.ogg"), ("more", sound), ("loop", words / "on"):
        (words / "on" / name).symlink_to(target)
    assert [take.path.name for take in read_corpus(words)] == ["1.dat", "2", "3", "f3_0.ogg", "m4_0.ogg"]
    assert f"Skipped, as they are not takes of a word: {words / '_old'}, {words / 'on/notes.txt'}." in caplog.messages


@pytest.mark.parametrize(
    "rows", ['1.wav,"on,a\n2.wav,off,a\n', '1.wav,"on,a\n2.wav,"off",a\n', '1.wav,on,"a\n2.wav,off,a']
)
def test_an_unclosed_quote_is_named(tmp_path, rows):
    (tmp_path / "words.csv").write_text("path,word,speaker\n" + rows)
    with pytest.raises(EarmarkError, match="line 2: has a quote that is not closed"):
        read_corpus(tmp_path / "words.csv")


def test_a_note_may_have_several_lines(tmp_path):
    (tmp_path / "words.csv").write_text('path,word,note\n1.wav,on,"loud,\nand quick"\n')
    assert labels(tmp_path / "words.csv") == [("on", None)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("“Lights”: (on)... now — please!", "Lights on now please"),
        ("¿uno, dos? «tres»", "uno dos tres"),
        ("एक दो। واحد، اثنان؟ 一，二。", "एक दो واحد اثنان 一 二"),
        ("'don't' twenty-one - 3.5 # *", "don't twenty-one 3.5 # *"),
    ],
)
def test_punctuation_is_not_part_of_a_transcript(tmp_path, text, words):
    (tmp_path / "words.csv").write_text(f"path\ttext\n1.wav\t{text}\n", "utf-8")
    assert labels(tmp_path / "words.csv") == labels([Take("1.wav", text, is_transcript=True)]) == [(words, None)]


def test_a_row_may_give_a_start_and_an_end(tmp_path):
    (tmp_path / "a.csv").write_text("path;word;Start;End\n1.wav;a;0,5;1.25\n1.wav;b;1:02.5;0:01:03\n2.wav;c;;\n")
    assert [take.span for take in read_corpus(tmp_path / "a.csv")] == [(0.5, 1.25), (62.5, 63), None]
    for times in "1;", "2;1", "-1;1":
        (tmp_path / "a.csv").write_text(f"path;word;start;end\n1.wav;a;{times}\n")
        with pytest.raises(EarmarkError, match=r"line 2: .*start"):
            read_corpus(tmp_path / "a.csv")


@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
def test_a_textgrid_may_have_exponents_quotes_points_and_no_final_newline(tmp_path, form):
    grid = textgrid.Textgrid(0, 3)
    grid.addTier(textgrid.PointTier("beats", [(0.5, "1")], 0, 3))
    grid.addTier(textgrid.IntervalTier("said", [(1e-05, 1, 'say "2"!'), (1, 3, "item [1]:")], 0, 3))
    grid.save(str(path := touch(tmp_path, "a.wav") / "a.TextGrid"), form, includeBlankSpaces=False)
    path.write_text(text := path.read_text().rstrip())
    assert "1e-05" in text
    assert [(take.word, take.span) for take in read_corpus(tmp_path)] == [
        ("item [1]:", (1, 3.15)),
        ('say "2"!', (0, 1)),
    ]
    path.write_text(text.rpartition("\n")[0])
    with pytest.raises(EarmarkError, match="ends too soon"):
        read_corpus(tmp_path)


def test_copies_of_a_take_are_left_out_however_they_were_made(corpus, discrete, caplog):
    samples = files.read(original := corpus / "stop" / "m1_0.ogg").at_rate()
    shutil.copy(original, corpus / "stop" / "z_1.ogg")
    soundfile.write(corpus / "stop" / "z_2.flac", np.pad(samples[777:] * 0.3, (0, 5000)), 16_000)
    soundfile.write(corpus / "stop" / "z_3.mp3", soxr.resample(samples, 16_000, 44_100), 44_100)
    assert earmark.train(corpus, "discrete").to_bytes() == discrete.to_bytes()
    assert caplog.text.count(f"is a copy of {original}") == 3


def test_a_word_that_is_said_twice_in_a_transcript_is_no_copy_of_itself(tmp_path, caplog):
    first, second = (files.read(CORPUS / "train" / "stop" / f"m1_{n}.ogg").at_rate()[3000:-3000] for n in range(2))
    soundfile.write(tmp_path / "a.wav", np.concatenate([first, second]), 16_000)
    assert earmark.train([Take(tmp_path / "a.wav", "stop stop", is_transcript=True)]).trained_on.takes == [2]


@pytest.mark.parametrize(
    ("there", "added"),
    [
        (["stop_1.wav", "go_1.wav"], ["stop_2.wav", "stop_1.corrected.wav", "stop_2.corrected.wav"]),
        (["stop/me_1.wav", "go/me_1.wav"], ["stop/me_2.wav", "stop/me_1.corrected.wav", "stop/me_2.corrected.wav"]),
    ],
)
def test_a_new_take_is_named_so_that_the_corpus_reads_as_before(tmp_path, there, added):
    sound = Sound(np.zeros(800, np.float32), 16_000)
    for path in (tmp_path / name for name in there):
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(as_wav(sound))
    before = {(take.word, take.speaker) for take in read_corpus(tmp_path)}
    paths = [add_take(tmp_path, "stop", "me", sound, is_correction) for is_correction in (False, True, True)]
    assert paths == [tmp_path / name for name in added]
    assert {(take.word, take.speaker) for take in read_corpus(tmp_path)} == before
    assert sum(take.is_correction for take in read_corpus(tmp_path)) == 2
