"""Whether an exported listener reports what `earmark listen` does, under onnxruntime in Python and in Node.js.

python benchmarks/export_agreement.py MODEL FILE... [MODEL FILE...]...
"""

import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import onnxruntime
import soundfile
import soxr

import earmark
from earmark.audio.sound import RATE
from earmark.export import save_page

SAME_TIME = 0.05
NODE_HOST = """
import { readFileSync } from "node:fs";
import { Listener } from "./earmark.js";
const listener = await Listener.load();
const samples = new Float32Array(readFileSync("samples.raw").buffer);
const events = [...await listener.push(samples), ...await listener.finish()];
console.log(JSON.stringify(events.map(({ word, start, end }) => [word, start, end])));
"""


def read(path):
    samples, rate = soundfile.read(path, dtype="float32")
    return soxr.resample(samples, rate, RATE)


def in_earmark(model, samples):
    return [(event.word, event.start, event.end) for event in model.listener(RATE).events([samples])]


def steps(folder, pieces):
    """The events in one stream, of which each piece is whole blocks."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(folder / "words.onnx", options)
    facts = {name: json.loads(value) for name, value in session.get_modelmeta().custom_metadata_map.items()}
    state, block, now = np.zeros(facts["state"], np.float32), facts["block"], 0
    for piece in pieces:
        for samples in piece[: len(piece) // block * block].reshape(-1, block):
            state, word, start, end, _ = session.run(None, {"samples": samples, "state": state})
            now += block
            if word >= 0:
                yield facts["words"][word], now / RATE - float(start), now / RATE - float(end)


def in_python(folder, samples):
    return list(steps(folder, [np.pad(samples, (0, RATE))]))


def in_node(folder, samples):
    samples.tofile(folder / "samples.raw")
    return json.loads(subprocess.check_output(["node", "--input-type=module", "-e", NODE_HOST], cwd=folder))


def agreement(expected, found):
    """The events that both have, and all the distinct ones."""
    same = sum(
        any(word == other and np.allclose(times, others, 0, SAME_TIME) for other, *others in found)
        for word, *times in expected
    )
    return Counter(same=same, events=len(expected) + len(found) - same)


def main(*paths):
    totals = {in_python: Counter(), in_node: Counter()}
    with tempfile.TemporaryDirectory() as folder:
        for path in paths:
            if path.endswith(".earmark"):
                save_page(model := earmark.load(path), folder)
                continue
            expected = in_earmark(model, samples := read(path))
            for host, total in totals.items():
                began = time.perf_counter()
                total.update(own := agreement(expected, host(Path(folder), samples)))
                total.update(seconds=time.perf_counter() - began, sound=len(samples) / RATE)
                print(f"{path}, {host.__name__}: {own['same']} of {own['events']}", flush=True)
    for host, own in totals.items():
        cost = f"{own['seconds'] / own['sound']:.1%} of real time"
        print(f"{host.__name__}: {own['same']} of {own['events']} agree in {own['sound'] / 3600:.1f} hours, at {cost}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
