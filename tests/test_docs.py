"""Runs every Python and JavaScript block, and every `earmark` or `npm` line of an sh block, in the docs."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import matplotlib
import pytest
import soundfile

from earmark.cli.demo import CORPUS

from .speech.test_live import SAID, spoken

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    return re.findall(r"^```(python|js|sh)\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, corpus, run, monkeypatch, capsys):
    if (program := {"typing.md": "espeak-ng", "export.md": "npm"}.get(page.name)) and not shutil.which(program):
        pytest.skip(f"needs {program}")
    if page.name == "export.md":
        pytest.importorskip("onnxruntime")
    matplotlib.use("agg")
    monkeypatch.chdir(corpus.parent)
    shutil.copytree(CORPUS / "test", "more-words")
    shutil.copy(CORPUS / "test" / "stop" / "m4_0.ogg", "new.ogg")
    Path("sequences.txt").write_text("a a a b b b a a c b b\n" * 10)
    soundfile.write("speech.wav", spoken(SAID, 0.7)[0], 16_000)
    namespace = {"__name__": "builtins"}
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        elif language == "js":
            print(subprocess.check_output(["node", "--input-type=module", "-e", code], encoding="utf-8"))
        if "speech.wav" in code:
            assert re.findall("|".join(SAID), capsys.readouterr().out) == SAID
        for line in re.findall(r"^npm (.*)", code, re.MULTILINE) if language == "sh" else ():
            subprocess.run(
                [shutil.which("npm"), *line.split(), "--prefix=.", "--prefer-offline", "--no-audit"], check=True
            )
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
