"""An exported listener's size, a Python host's memory, and its drift over a day. In browsers: its CPU and agreement.

PYTHONPATH=. python benchmarks/export_cost.py MODEL STREAM.wav [python] [day] [chromium] [firefox]

The stream is at 16 kHz. A browser hears it in real time, through a PulseAudio server that plays the microphone.
"""

import base64
import contextlib
import subprocess
import sys
import tempfile
import time
from difflib import SequenceMatcher
from pathlib import Path

import numpy as np
import psutil
from export_agreement import agreement, in_earmark, read, steps
from playwright.sync_api import sync_playwright

import earmark
from earmark.audio.sound import RATE
from earmark.export import save_page
from tests.browsers import launch, room_in
from tests.export.test_web import served
from tests.test_docs import ROOT, examples

# Notes what the page's listener is given, and what it answers.
WATCH = """async () => {
    const { prototype } = (await import("./earmark.js")).Listener, { push } = prototype;
    Object.assign(window, { given: [], events: [] });
    prototype.push = async function (samples) {
        given.push(samples);
        const heard = await push.call(this, samples);
        events.push(...heard.map(({ word, start, end }) => [word, start, end]));
        return heard;
    };
}"""
GIVEN = "async () => (await new Blob(given).bytes()).toBase64()"


def python_host(folder, stream):
    """The host that the docs show."""
    [host] = [code for language, code in examples(ROOT / "docs" / "export.md") if language == "python"]
    (folder / "speech.wav").symlink_to(Path(stream).resolve())
    report = "import time; print(time.process_time(), open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    seconds, peak = subprocess.check_output([sys.executable, "-c", host + report], cwd=folder).split()[-2:]
    print(f"Python: {int(peak) * 1024 / 1e6:.0f} MB, {float(seconds) / len(read(stream)) * RATE:.1%} of a core.")


def day(folder, samples):
    """The stream again and again. Each round should have the events of the second, at the same places."""
    samples = samples[: len(samples) // (4 * RATE) * 4 * RATE]  # a whole number of blocks
    rounds, length = -(-86_400 * RATE // len(samples)), len(samples) / RATE
    events = steps(folder, (samples for _ in range(rounds + 1)))
    words, times = zip(*((word, (start, end)) for word, start, end in events if start > length), strict=True)
    each = sum(start < 2 * length for start, _ in times)
    drift = abs(np.array(times[each:]) - np.array(times[:-each]) - length).max()
    print(
        f"A day: {len(words)} events. Each round repeats the last: {words[each:] == words[:-each]}, to {drift:.0e} s."
    )


def browser_seconds():
    own = (each for each in psutil.Process().children(recursive=True) if each.name() not in ("node", "pulseaudio"))
    return sum(sum(each.cpu_times()[:2]) for each in own)


def in_browser(name, folder, model, samples):
    with contextlib.ExitStack() as stack:
        room = stack.enter_context(room_in(Path(stack.enter_context(tempfile.TemporaryDirectory()))))
        page = launch(stack.enter_context(sync_playwright()), name, room).new_page()
        page.goto(stack.enter_context(served(folder)))
        page.evaluate(WATCH)
        page.get_by_role("button", name="Listen").click()
        time.sleep(30)  # for the browser's own start-up to end
        began, before = time.perf_counter(), browser_seconds()
        room.say(np.pad(samples, (0, RATE)))
        share = (browser_seconds() - before) / (time.perf_counter() - began)
        page.get_by_role("button", name="Stop").click()
        given, events = np.frombuffer(base64.b64decode(page.evaluate(GIVEN)), np.float32), page.evaluate("events")
    same, of_file = agreement(in_earmark(model, given), events), [word for word, *_ in in_earmark(model, samples)]
    matched = sum(
        block.size for block in SequenceMatcher(None, of_file, [word for word, *_ in events]).get_matching_blocks()
    )
    print(f"{name}: {share:.1%} of a core. On what it was given, {same['same']} of {same['events']} events agree.")
    print(f"  Of the file's {len(of_file)} words it has {matched}, and {len(events) - matched} others.", flush=True)


def main(path, stream, *parts):
    model, samples = earmark.load(path), read(stream)
    with tempfile.TemporaryDirectory() as name:
        save_page(model, folder := Path(name))
        print(f"{len(model.words)} words: {(folder / 'words.onnx').stat().st_size / 1e6:.1f} MB")
        for part in parts or ("python", "chromium", "firefox", "day"):
            if part == "python":
                python_host(folder, stream)
            elif part == "day":
                day(folder, samples)
            else:
                in_browser(part, folder, model, samples)


if __name__ == "__main__":
    main(*sys.argv[1:])
