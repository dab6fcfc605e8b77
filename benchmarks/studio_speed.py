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

import numpy as np
import soundfile
import synthetic
from playwright.sync_api import sync_playwright
from timing import machine

SIZES = (20, 3), (300, 3), (20, 200)  # words, and takes of each


def until(holds):
    while not holds():
        time.sleep(0.01)


def actions(page, ask, number):
    """Each ends when its result is on the page, or in the model's file."""
    word, model = f"word{number}", ask("news")["version"]

    def load():
        page.reload()
        page.locator("#takes .take").first.wait_for()

    def open_word():
        page.click(f"[data-key={word}]")
        page.wait_for_selector(f"#takes[data-word={word}] li")

    def add():
        page.set_input_files("#files", "new.wav")
        until(lambda: ask("news")["version"] != model and ask("corpus")["model"]["is_current"])

    def delete():
        page.get_by_text("Delete", exact=True).first.click()
        page.wait_for_selector("text=Undo")

    soundfile.write("new.wav", synthetic.say(number, np.random.default_rng([1, number])), synthetic.RATE)
    yield "Load the page", load
    yield "Open a word", open_word
    yield "Add a take, until the model has it", add
    yield "Delete a take", delete


def measure(page, address):
    def ask(path):
        return page.request.get(address.replace("/?", f"/api/{path}?")).json()

    def is_settled():
        return (corpus := ask("corpus"))["model"] and corpus["model"]["is_current"]

    times = defaultdict(list)
    page.goto(address)
    for number in range(1, 8):
        while not is_settled():
            time.sleep(0.5)
        for name, action in actions(page, ask, number):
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
