"""Runs every Python block, and every `earmark` line of an sh block, in the README and the docs."""

import re
import shlex
import shutil
from pathlib import Path

import matplotlib
import pytest

from earmark.cli.demo import CORPUS

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    return re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, corpus, run, monkeypatch):
    if page.name == "typing.md" and not shutil.which("espeak-ng"):
        pytest.skip("needs eSpeak NG")
    matplotlib.use("agg")
    monkeypatch.chdir(corpus.parent)
    shutil.copytree(CORPUS / "test", "more-words")
    shutil.copy(CORPUS / "test" / "stop" / "m4_0.ogg", "new.ogg")
    Path("sequences.txt").write_text("a a a b b b a a c b b\n" * 10)
    namespace = {"__name__": "builtins"}
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        for line in re.findall(r"^earmark (.*)", code, re.MULTILINE) if language == "sh" else ():
            status, _, err = run(*shlex.split(line, comments=True))
            assert status == 0, f"{line}: {err}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
