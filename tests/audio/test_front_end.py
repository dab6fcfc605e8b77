import kaldi_native_fbank as kaldi
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import savgol_filter

from earmark.audio import cepstra, endpoints, files, spectrum
from earmark.cli.demo import CORPUS

SPEECH = files.read(CORPUS / "test" / "gracias" / "m4_0.ogg").at_rate()


def powers(samples):
    return spectrum.mel_powers(samples.astype(np.float32), 30, 7600.0)


def test_cepstra_match_kaldi():
    options = kaldi.MfccOptions()
    options.frame_opts.dither, options.frame_opts.window_type = 0, "hanning"
    options.mel_opts.num_bins, options.mel_opts.low_freq, options.mel_opts.high_freq = 30, spectrum.LOWEST_HZ, 7600
    options.use_energy, options.cepstral_lifter = False, 0
    samples, reference = 32768 * np.tile(SPEECH + 0.05, 4), kaldi.OnlineMfcc(options)
    reference.accept_waveform(16_000, samples.tolist())
    reference.input_finished()
    expected = [reference.get_frame(t) for t in range(reference.num_frames_ready)]
    assert_allclose(cepstra.mfcc(powers(samples)), expected, atol=5e-3)


def test_differences_are_fitted_slopes():
    values = np.random.default_rng(0).normal(size=(30, 13)).astype(np.float32)
    first = savgol_filter(values, 5, 1, deriv=1, axis=0, mode="nearest")
    second = savgol_filter(first, 5, 1, deriv=1, axis=0, mode="nearest")
    assert_allclose(cepstra.with_differences(values), np.hstack([values, first, second]), atol=1e-6)


def test_the_spoken_part_is_found_past_a_click():
    alone = endpoints.spoken_part(powers(SPEECH))
    padded = np.pad(SPEECH, 32_000) + np.random.default_rng(0).normal(0, 0.002, len(SPEECH) + 64_000)
    padded[5000:5040] = 0.9
    found = endpoints.spoken_part(powers(padded))
    assert (found.start - 200, found.stop - 200) == pytest.approx((alone.start, alone.stop), abs=4)


HISS = np.random.default_rng(0).normal(size=32_000)


@pytest.mark.parametrize("samples", [0 * HISS, 0 * HISS + 0.3, 0.05 * HISS, HISS.round() / 32768, HISS[:100]])
def test_silence_and_steady_noise_have_no_spoken_part(samples):
    assert endpoints.spoken_part(powers(samples)) is None
