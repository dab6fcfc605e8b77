"""The exported page in Chromium and Firefox, and its module in Node.js."""

import contextlib
import functools
import http.server
import json
import os
import shutil
import subprocess
import threading

import numpy as np
import pytest
from playwright.sync_api import expect

import earmark
from earmark.export import runtime, save_page

from ..browsers import require
from ..speech.test_live import spoken
from .streams import medley

MARKUP = '<img src=x onerror="alert(1)"> & מוזיקה'
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def site(standard, tmp_path_factory):
    require(shutil.which("npm"))
    save_page(standard.rename("music", MARKUP), folder := tmp_path_factory.mktemp("a page") / "new")
    return folder


@contextlib.contextmanager
def served(folder):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


def test_the_page_hears_the_microphone_and_asks_no_other_site(browser, room, site):
    with served(site.parent) as address, contextlib.closing(browser.new_context()) as context:
        page, requests = context.new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(f"{address}new/")
        page.get_by_role("button", name="Listen").click()
        expect(page.get_by_role("status")).to_contain_text("Listening")
        with room.humming():
            room.say(np.pad(spoken(["stop", "music", "lights on"], 0.5)[0], (16_000, 0)))
            expect(page.locator("td:first-child")).to_have_text(["lights on", MARKUP, "stop"])
        page.get_by_role("button", name="Stop").click()
        expect(page.get_by_role("status")).to_contain_text("off")
    assert requests
    assert all(url.startswith((f"{address}new/", "data:")) for url in requests)


def test_the_module_takes_any_chunks_without_being_awaited(site, standard, tmp_path):
    samples = np.concatenate([medley(), spoken(["stop"], 0)[0][:-8000]])  # the last word is still open
    samples.tofile(tmp_path / "samples.raw")
    program = f"""
        import {{ readFileSync }} from "node:fs";
        import {{ Listener }} from {json.dumps((site / "earmark.js").as_uri())};
        const [listener, samples] = [await Listener.load(), new Float32Array(readFileSync("samples.raw").buffer)];
        const [reused, pushes] = [new Float32Array(3000), []];
        for (let at = 0, size = 0; at < samples.length; at += size, size = (7 * size + 1) % 3000) {{
          reused.set(samples.subarray(at, at + size));
          pushes.push(listener.push(reused.subarray(0, Math.min(size, samples.length - at))));
        }}
        console.log(JSON.stringify((await Promise.all([...pushes, listener.finish()])).flat()));
        await listener.close();
        await Listener.load("samples.raw").catch((error) => console.log(error.message));
    """
    lines = subprocess.check_output(["node", "--input-type=module", "-e", program], cwd=tmp_path).splitlines()
    found, expected = json.loads(lines[0]), list(standard.rename("music", MARKUP).listener(16_000).events([samples]))
    assert len(found) > 20
    for one, other in zip(found, expected, strict=True):
        assert one == pytest.approx({name: getattr(other, name) for name in one}, abs=0.002)
    assert b"not a file that earmark exported" in lines[1]


def test_exporting_again_renews_the_model_and_keeps_what_the_user_changed(run, site, standard, tmp_path, monkeypatch):
    folder = shutil.copytree(site, tmp_path / "page")
    (folder / "page.js").write_text("mine")
    standard.save(tmp_path / "words.earmark")
    monkeypatch.setenv("PATH", "")  # nor does it need npm
    status, _, err = run("export", tmp_path / "words.earmark", "--web", folder, "-o", tmp_path / "same.onnx")
    assert (status, (folder / "page.js").read_text()) == (0, "mine")
    assert err.count("is left as it was") == err.count("page.js") == 1
    assert (
        (folder / "words.onnx").read_bytes()
        == (tmp_path / "same.onnx").read_bytes()
        != (site / "words.onnx").read_bytes()
    )


@pytest.mark.skipif(os.name != "posix", reason="npm is played by a shell script")
@pytest.mark.parametrize(
    ("script", "cause"),
    [(None, "Install Node.js"), ("echo no network >&2; exit 1", "no network"), ("echo > x.tgz", "not the published")],
)
def test_a_runtime_that_cannot_be_had_is_explained(script, cause, tmp_path, monkeypatch):
    if script:
        (tmp_path / "npm").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "npm").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(earmark.EarmarkError, match=cause):
        runtime.fetch()
