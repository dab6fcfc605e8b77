import unicodedata

import pytest

from earmark import EarmarkError
from earmark.speech.corpus import read_corpus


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
