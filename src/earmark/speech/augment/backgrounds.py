"""Synthetic backgrounds, as mel powers: hiss, hum, clatter, music and babble."""

from collections.abc import Sequence

import numpy as np

from earmark.arrays import Array, Singles, pick

FRAMES = 400


def wander(length: int, knots: int, rng: np.random.Generator) -> Array:
    """A random line through `knots` points of unit deviation."""
    return np.asarray(
        np.interp(np.arange(length) * ((knots - 1) / length), np.arange(knots), rng.standard_normal(knots))
    )


def _colour(bands: int, rng: np.random.Generator) -> Array:
    """A random spectrum, from rumble to hiss."""
    tilt = rng.uniform(-10, 2) * np.linspace(0, 1, bands) ** rng.uniform(0.6, 1.5)
    return np.exp(tilt + wander(bands, int(rng.integers(3, 14)), rng) * rng.uniform(0, 1.2))


def _strikes(count: int, held: float, decay: float, rng: np.random.Generator) -> Array:
    """(frames, count): envelopes that start at random, stay for about `held` frames, and die away."""
    since = np.arange(FRAMES)[:, None] - rng.integers(-10, FRAMES, count)
    fading = np.maximum(since - held * rng.uniform(0.3, 1.5, count), 0)
    return np.asarray((since >= 0) * np.exp(rng.normal(0, 1, count) - fading / (decay * rng.uniform(0.3, 1.5, count))))


def _steady(white: Singles, rng: np.random.Generator) -> Array:
    swell = np.exp(wander(FRAMES, int(rng.integers(2, 60)), rng) * rng.uniform(0, 0.9))
    return white * _colour(white.shape[1], rng) * swell[:, None]


def _clatter(white: Singles, rng: np.random.Generator) -> Array:
    bands, count = white.shape[1], int(np.exp(rng.uniform(1, 4.5)))
    colours = np.array([_colour(bands, rng) for _ in range(4)])[rng.integers(4, size=count)]
    rings = np.exp(rng.normal(0, rng.uniform(0, 2), (count, bands))) * colours
    return np.asarray(white * (_strikes(count, rng.exponential(2), rng.uniform(0.5, 8), rng) @ rings))


def _notes(white: Singles, centres_hz: Array, rng: np.random.Generator) -> Array:
    count, harmonics = int(rng.integers(3, 50)), np.arange(1, 25)
    partials = np.exp(rng.uniform(np.log(55), np.log(2000), count))[:, None] * harmonics
    strengths = harmonics ** -rng.uniform(0.5, 4) * np.exp(rng.normal(0, 1, partials.shape))
    offsets = (partials[..., None] - centres_hz) / np.hypot(25, 0.45 * np.gradient(centres_hz))
    spectra = (strengths[..., None] * np.exp(-0.5 * np.minimum(offsets**2, 60))).sum(axis=1)
    envelopes = _strikes(count, rng.exponential(10), np.exp(rng.uniform(1, 4.5)), rng)
    return np.asarray((envelopes @ spectra) * (white / white.mean(axis=0)) ** 0.2)


def _babble(voices: Sequence[Singles], rng: np.random.Generator) -> Array:
    """Several voices at once. They play backwards, so that they hold no word."""
    mixed = np.zeros((FRAMES, voices[0].shape[1]), np.float32)
    talkers = np.exp(rng.uniform(1.3, 3))
    while talkers > 0:
        voice, start = pick(voices, rng)[::-1][:FRAMES], rng.integers(FRAMES)
        mixed[(start + np.arange(len(voice))) % FRAMES] += voice * rng.uniform(0.3, 1)
        talkers -= len(voice) / FRAMES
    return mixed


def background(white: Singles, centres_hz: Array, voices: Sequence[Singles], rng: np.random.Generator) -> Singles:
    """`FRAMES` frames of unit mean power. `white` is a longer run of white noise, and `voices` are of equal level."""
    white = white[rng.integers(len(white) - FRAMES) :][:FRAMES]
    layers = [_steady(white, rng)]
    if rng.random() < 0.35:
        layers.append(_clatter(white, rng))
    if rng.random() < 0.3:
        layers.append(_notes(white, centres_hz, rng))
    if rng.random() < 0.3:
        layers.append(_babble(voices, rng))
    shares = [10 ** rng.uniform(-2.5, 0), *10 ** rng.uniform(-0.7, 0, len(layers) - 1)]
    mixed = np.sum(
        [share * layer / (layer.mean() + 1e-30) for share, layer in zip(shares, layers, strict=True)], axis=0
    )
    return np.asarray(mixed / mixed.mean(), np.float32)
