"""How long the studio's page takes, on a small folder and on large ones. Needs chromium on the PATH.

python benchmarks/studio_speed.py
"""

import contextlib
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import soundfile
import synthetic
from playwright.sync_api import sync_playwright
from timing import machine

MODEL = Path("words", "words.earmark")
SIZES = (20, 3), (300, 3), (20, 200)  # words, and takes of each


def actions(page, number):
    """Each ends when its result is on the page, or in the model's file."""
    word = f"word{number}"

    def load():
        page.reload()
        page.locator("#takes .take").first.wait_for()

    def open_word():
        page.click(f"[data-key={word}]")
        page.wait_for_selector(f"#takes[data-word={word}] li")

    def add():
        earlier = MODEL.stat().st_mtime_ns
        page.set_input_files("#files", "new.wav")
        page.wait_for_selector("[aria-label='Delete new']")
        while MODEL.stat().st_mtime_ns == earlier:
            time.sleep(0.005)

    soundfile.write("new.wav", synthetic.say(number, np.random.default_rng([1, number])), synthetic.RATE)
    yield "Load the page", load
    yield "Open a word", open_word
    yield "Add a take, until the model has it", add


def measure(page, address):
    times = defaultdict(list)
    page.goto(address)
    page.get_by_text("words learned").wait_for(timeout=0)
    for number in range(1, 8):
        for name, action in actions(page, number):
            began = time.perf_counter()
            action()
            times[name].append(1e3 * (time.perf_counter() - began))
    return {name: statistics.median(own) for name, own in times.items()}


def on_a_folder(page, words, takes):
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch), contextlib.closing(page):
        synthetic.main("words", words, takes, 0)
        command = [sys.executable, "-m", "earmark", "studio", "words", "--no-browser"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as studio:
            try:
                return measure(page, studio.stdout.readline().split()[-1])
            finally:
                studio.terminate()


if __name__ == "__main__":
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        columns = [on_a_folder(browser.new_page(), *size) for size in SIZES]
    print(f"{machine()}. Median milliseconds.\n")
    print("| Action |", " | ".join(f"{words} words, {words * takes:,} takes" for words, takes in SIZES), "|")
    print("|---" * (1 + len(SIZES)) + "|")
    for name in columns[0]:
        print(f"| {name} |", " | ".join(f"{column[name]:.0f}" for column in columns), "|")
