"""A file that earmark writes replaces only one of its own kind, and never an input."""

import os
import shutil
import stat
from pathlib import Path

import pytest

import earmark
from earmark import EarmarkError, hmm
from earmark.cli.demo import CORPUS
from earmark.report.page import Report

STORED = Path(__file__).with_name("stored")
needs_posix = pytest.mark.skipif(os.name != "posix", reason="needs modes and links")


def report():
    (made := Report("A title", [])).sheet("takes", ["path", "word"], [["a.wav", "stop"]])
    return made


WRITERS = {
    "model": lambda path: earmark.load(STORED / "discrete-3.earmark").save(path),
    "HMM": lambda path: hmm.load(STORED / "gaussian-1.hmm").save(path),
    "report": lambda path: report().write(path),
}


@pytest.fixture(params=WRITERS)
def write(request):
    return WRITERS[request.param]


@pytest.mark.parametrize("name", ["data.csv", "page.html", "words.earmark"])
def test_only_an_empty_file_or_one_of_the_same_kind_is_replaced(tmp_path, write, name):
    for other in [lambda path: path.write_text("<!doctype html>\n1,2\n"), *WRITERS.values()]:
        (path := tmp_path / name).write_bytes(b"")
        other(path)
        before = path.read_bytes()
        if other is write:
            write(path)
        else:
            with pytest.raises(EarmarkError, match=f"{name}: exists and is not an earmark"):
                write(path)
        assert path.read_bytes() == before


@needs_posix
def test_a_link_stays_a_link_and_a_file_keeps_its_mode(tmp_path, write):
    (real := tmp_path / "real").touch()
    real.chmod(0o640)
    (link := tmp_path / "link").symlink_to("real")
    write(link)
    assert link.is_symlink()
    assert (real.stat().st_size > 0, stat.S_IMODE(real.stat().st_mode)) == (True, 0o640)


@needs_posix
def test_a_pipe_or_a_folder_is_not_replaced(tmp_path, write):
    os.mkfifo(tmp_path / "pipe")
    for path in tmp_path / "pipe", tmp_path:
        with pytest.raises(EarmarkError, match=r"not replaced|is a folder"):
            write(path)


def test_a_report_keeps_the_corpus_whose_name_a_sheet_would_have(run, tmp_path):
    content = "path,word\n" + "".join(f"{path},stop\n" for path in CORPUS.glob("test/stop/*"))
    (corpus := tmp_path / "test-takes.csv").write_text(content, "utf-8")
    for _ in range(2):
        status, _, err = run("evaluate", STORED / "discrete-3.earmark", corpus, "--report", tmp_path / "test.html")
        assert (status, corpus.read_text("utf-8")) == (0, content)
        assert "test-takes-2.csv" in err


def test_an_earlier_sheet_is_replaced_unless_it_is_an_input(tmp_path):
    page, sheet = report().write(tmp_path / "a.html")
    assert report().write(page) == [page, sheet]
    assert report().write(page, [sheet]) == [page, tmp_path / "a-takes-2.csv"]


def test_a_study_refuses_another_page_before_it_starts(run, tmp_path):
    page = shutil.copy(Path(earmark.__file__).parent / "serve/studio/static/index.html", tmp_path)
    status, _, err = run("study", "convergence", "-o", page)
    assert (status, err.count("\n")) == (1, 1)
    assert "is not an earmark report" in err
