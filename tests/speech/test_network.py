"""The interpreter of networks, and the encoder that it runs."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark.audio import files
from earmark.cli.demo import CORPUS
from earmark.speech.features.matrix import Matrix
from earmark.speech.features.network import Layer, Network
from earmark.speech.features.normalisation import Normalisation
from earmark.speech.features.tdnn import WEIGHTS, shipped_encoder

POWERS = shipped_encoder().bank.powers(files.read(CORPUS / "test" / "gracias" / "f3_0.ogg").at_rate())[:72]


def naive(layer, values):
    image, out = values.reshape(len(values), layer.places, -1), []
    weights = (layer.weights.codes * layer.weights.scales).reshape(
        len(layer.times), len(layer.across), image.shape[2], -1
    )
    for t, place in np.ndindex(image.shape[:2]):
        total = layer.biases.astype(float)
        for (i, time), (j, side) in ((a, b) for a in enumerate(layer.times) for b in enumerate(layer.across)):
            if 0 <= t + time < len(image) and 0 <= place + side < layer.places:
                total = total + image[t + time, place + side] @ weights[i, j]
        total = total.clip(0) if layer.rectified else total
        out.append(total @ (layer.mixing.codes * layer.mixing.scales) if layer.mixing else total)
    return np.reshape(out, (len(values), -1)) + (values if layer.residual else 0)


@given(st.integers(0, 1000), st.integers(1, 9))
def test_a_network_is_its_convolutions(seed, frames):
    rng = np.random.default_rng(seed)

    def layer(places, times, across, inputs, outputs, **more):
        weights = Matrix.quantised(rng.normal(size=(len(times) * len(across) * inputs // places, outputs)))
        return Layer(places, times, across, weights, rng.normal(size=outputs).astype("f4"), **more)

    mixing = Matrix.exact(rng.normal(size=(8, 8)))
    layers = [layer(4, [-1, 1], [-1, 0, 1], 12, 2), layer(1, [-3, 0, 2], [0], 8, 8, residual=True, mixing=mixing)]
    layers.append(layer(1, [0], [0], 8, 3, rectified=False))
    values = expected = rng.normal(size=(frames, 12)).astype("f4")
    for each in layers:
        expected = naive(each, expected)
    np.testing.assert_allclose(Network(layers)(values), expected, rtol=1e-3, atol=1e-2)


def test_normalisation_compares_each_frame_with_its_window():
    powers = np.random.default_rng(0).lognormal(0, 3, (306, 4)).astype("f4")
    features = Normalisation(behind=4, ahead=2, floor=1e-3, stride=2)(powers).reshape(150, 2, 2, 2, 2)
    for t, band in (0, 0), (131, 3), (299, 1):
        window = powers[t : t + 7]
        peak = window.mean(axis=1).max()
        own, mean = window[4, band] + peak / 1000, window[:, band].mean() + peak / 1000
        expected = 0.4 * np.log([150 * own / peak, 4 * own / mean])
        np.testing.assert_allclose(features[t // 2, band // 2, t % 2, band % 2], expected, atol=1e-4)


@given(st.lists(st.integers(1, 17), max_size=6, unique=True))
def test_a_stream_gives_the_same_frames_in_any_blocks_from_a_state_of_one_size(cuts):
    encoder, parts = shipped_encoder(), []
    state = encoder.start()
    for powers in np.split(POWERS, sorted(4 * cut for cut in cuts)):
        state, frames = encoder.step(state, powers)
        parts.append(frames)
        assert [each.shape for each in state] == [each.shape for each in encoder.start()]
    np.testing.assert_allclose(np.concatenate(parts), encoder.step(encoder.start(), POWERS)[1], atol=1e-3)


def test_a_stream_gives_a_clips_frames_a_fifth_of_a_second_late():
    encoder, padded = shipped_encoder(), np.pad(POWERS, ((200, 40), (0, 0)))
    streamed = encoder.step(encoder.start(), padded)[1][encoder.delay :]
    np.testing.assert_allclose(streamed[50:], encoder.encode(padded)[50 : len(streamed)], atol=1e-3)
    assert encoder.delay * encoder.frame_seconds == pytest.approx(0.2)


def test_a_long_clip_is_encoded_in_windows_that_leave_no_seam():
    encoder, long = shipped_encoder(), np.tile(POWERS, (70, 1))
    frames = encoder.encode(long)
    np.testing.assert_allclose(frames[54:-36], frames[72:-18], atol=1e-3)


def test_the_shipped_weights_are_small():
    assert sum(path.stat().st_size for path in WEIGHTS.iterdir()) < 4e6
