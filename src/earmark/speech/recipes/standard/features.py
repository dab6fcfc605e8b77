"""What the network sees: log mel powers relative to the sound nearby, so that level and microphone matter little."""

import numpy as np

from earmark.arrays import Ints, Singles
from earmark.audio.spectrum import Bank
from earmark.compiler import kernel

BANDS = 64
BANK = Bank.of(BANDS, 7600.0)
BEHIND, AHEAD = 50, 10  # frames of 10 ms that count as nearby
CHANNELS = 8  # for each pair of bands: two frames, two bands, and two references
_FLOOR = 1e-4  # of the loudest frame nearby: digital silence and a quiet room then look alike
_CENTRES = 150, 4  # bring the ratios' logarithms to about zero


@kernel
def _ratios(powers: Singles, bounds: Ints, levels: Singles, sums: Singles, out: Singles) -> None:
    for s in range(len(bounds) - 1):
        for t in range(bounds[s], bounds[s + 1]):
            first, stop, peak = max(t - BEHIND, bounds[s]), min(t + AHEAD + 1, bounds[s + 1]), np.float32(1e-20)
            for band in range(BANDS):
                sums[band] = 0
            for near in range(first, stop):
                peak = max(peak, levels[near])
                for band in range(BANDS):
                    sums[band] += powers[near, band]
            least, share = np.float32(_FLOOR * peak), np.float32(1 / (BEHIND + AHEAD + 1))
            for band in range(BANDS):
                power = powers[t, band] + least
                out[t >> 1, band >> 1, t & 1, band & 1, 0] = power / peak * np.float32(_CENTRES[0])
                out[t >> 1, band >> 1, t & 1, band & 1, 1] = (
                    power / (sums[band] * share + least) * np.float32(_CENTRES[1])
                )


def network_input(powers: Singles, bands: int, bounds: Ints | None = None) -> Singles:
    """(frames / 2, BANDS / 2, CHANNELS), against the loudest frame nearby and against each band's own mean.

    Only the first `bands` are heard, and nothing is nearby across `bounds`. The number of frames must be even.
    """
    out = np.empty((len(powers) // 2, BANDS // 2, 2, 2, 2), np.float32)
    powers = powers if bands == BANDS else powers * (np.arange(BANDS) < bands)
    bounds = np.array([0, len(powers)]) if bounds is None else bounds
    _ratios(powers, bounds, powers.mean(axis=1), np.empty(BANDS, np.float32), out)
    np.log(out, out=out)
    out *= np.float32(0.4)
    return out.reshape(len(out), -1, CHANNELS)
