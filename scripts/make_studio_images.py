"""Draw the studio's screenshots in docs/images, from the demo's synthetic speech. Needs chromium on the PATH."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile
from playwright.sync_api import sync_playwright

from earmark.cli.demo import CORPUS

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def shoot(address, microphone):
    flags = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=[*flags, f"--use-file-for-fake-audio-capture={microphone}"]
        )
        page = browser.new_page(viewport={"width": 1060, "height": 770}, device_scale_factor=1.5)
        page.set_default_timeout(300_000)
        page.goto(f"{address}#try")
        page.get_by_role("button", name="Listen").click()
        page.locator("#attempts button").nth(4).wait_for()
        page.wait_for_timeout(1500)
        page.screenshot(path=IMAGES / "studio.png")


with tempfile.TemporaryDirectory() as scratch:
    corpus, microphone = shutil.copytree(CORPUS / "train", Path(scratch, "words")), Path(scratch, "microphone.wav")
    said = [
        soundfile.read(CORPUS / "test" / word / "m4_0.ogg")[0]
        for word in ("music", "你好", "gracias", "stop", "lights on")
    ]
    said[2] = said[2][::-1]
    soundfile.write(microphone, np.concatenate([np.pad(word, 16_000) for word in said]), 16_000)
    command = [sys.executable, "-m", "earmark", "studio", corpus, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as studio:
        try:
            shoot(studio.stdout.readline().split()[-1], microphone)
        finally:
            studio.terminate()
