"""How long the studio's page takes with 4,000 takes, idle and while training runs. Needs chromium on the PATH.

python benchmarks/studio_speed.py
"""

import contextlib
import shutil
import statistics
import subprocess
import sys
import tempfile
import time

import synthetic
from playwright.sync_api import sync_playwright
from timing import machine


def actions(page, number):
    """Each ends when its result is on the page."""
    yield "Load the page", lambda: (page.reload(), page.locator("#takes .take").first.wait_for())
    yield (
        "Open a word",
        lambda: (page.click(f"[data-key=word{number}]"), page.wait_for_selector(f"[data-word=word{number}] li")),
    )
    yield (
        "Delete a take",
        lambda: (page.get_by_text("Delete", exact=True).first.click(), page.wait_for_selector("text=Undo")),
    )
    yield (
        "Add a file",
        lambda: (page.set_input_files("#files", "clip.wav"), page.wait_for_selector("text=Added 1 take")),
    )


def measure(page, numbers):
    times = {}
    for name, action in (pair for number in numbers for pair in actions(page, number)):
        began = time.perf_counter()
        action()
        times.setdefault(name, []).append(1e3 * (time.perf_counter() - began))
    return {name: statistics.median(own) for name, own in times.items()}


def main(address):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(address)
        idle = measure(page, range(1, 8))
        page.request.post(address.replace("/?", "/api/training?"))
        while page.request.get(address.replace("/?", "/api/training?")).json()["stage"] != "Training":
            time.sleep(0.5)
        busy = measure(page, range(8, 15))
    print(f"{machine()}. Median milliseconds.\n\n| Action | Idle | While training |\n|---|---|---|")
    for name in idle:
        print(f"| {name} | {idle[name]:.0f} | {busy[name]:.0f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        synthetic.main("words", 20, 200, 0)
        command = [sys.executable, "-m", "earmark", "studio", "words", "--no-browser"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as studio:
            try:
                main(studio.stdout.readline().split()[-1])
            finally:
                studio.terminate()
