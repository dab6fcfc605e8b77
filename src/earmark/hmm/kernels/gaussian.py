"""Scores and moments of Gaussian mixtures, a tile of frames at a time.

Every component subtracts its own mean before anything is squared. Expanding the square would hand the work
to BLAS, but cancels badly for a component that is narrow or far from the others.

`means` is (components, features), with a state's components together. `whiteners` turns a centred frame into
unit noise: (components, 1, features) inverse deviations, or (components, features, features) lower triangles.
`constants` is (states, mixtures): log weight plus log normaliser.
"""

from collections.abc import Callable
from functools import cache

from earmark.arrays import Floats, Ints
from earmark.compiler import inline, kernel, vector_kernel
from earmark.simd.elementary import LOWEST, exp, log
from earmark.simd.lanes import TILE, WIDTH, Lanes, add_products, any_of, fold, maximum, splat, splat_tile, total
from earmark.simd.memory import Pointer, Vectors, load_tile, numbers, peek, pointer, poke, store, vectors
from earmark.simd.scratch import read_columns, write_columns


def work_size(features: int, states: int, mixtures: int, sums: int) -> int:
    """Two tiles for each feature, one for each state and each of its components, and a vector for each sum."""
    return (2 * features + states + mixtures) * TILE + (sums + 1) * WIDTH


@inline
def _squared_distance(work: Pointer, means: Floats, whiteners: Floats, component: int) -> Lanes:
    features, distance = means.shape[1], splat_tile(0.0)
    mean, whitener = (
        pointer(means) + component * features,
        pointer(whiteners) + component * whiteners.shape[1] * features,
    )
    if whiteners.shape[1] == 1:
        for d in range(features):
            noise = (load_tile(work, d * TILE) - mean[d]) * whitener[d]
            distance += noise * noise
        return distance
    centred = work + features * TILE
    for d in range(features):
        store(centred, d * TILE, load_tile(work, d * TILE) - mean[d])
    for d in range(features - 1, -1, -2):  # two rows share each load; a first row left alone counts once
        row, above = whitener + d * features, whitener + maximum(d - 1, 0) * features
        noise = other = splat_tile(0.0)
        for e in range(d + 1):
            deviation = load_tile(centred, e * TILE)
            noise, other = noise + deviation * row[e], other + deviation * above[e]
        distance += noise * noise
        if d:
            distance += other * other
    return distance


@inline
def _log_sum(parts: Pointer, count: int, shares: bool) -> Lanes:
    """The log of the sum of the exponentials of some tiles or, for `shares`, the sum that those become relative to."""
    peak, mass = splat_tile(LOWEST), splat_tile(0.0)
    for m in range(count):
        peak = maximum(peak, load_tile(parts, m * TILE))
    for m in range(count):
        part = exp(load_tile(parts, m * TILE) - peak)
        store(parts, m * TILE, part)
        mass += part
    return mass if shares else peak + log(mass)


@inline
def _score_components(
    work: Pointer, means: Floats, whiteners: Floats, constants: Floats, state: int, parts: Pointer
) -> None:
    mixtures = constants.shape[1]
    for m in range(mixtures):
        component = state * mixtures + m
        store(parts, m * TILE, peek(constants, component) - 0.5 * _squared_distance(work, means, whiteners, component))


@cache
def scorer(is_mixture: bool) -> Callable[..., bool]:
    """The kernel that writes each frame's score in each state. A single Gaussian's is much quicker to compile."""

    def scores(
        frames: Floats, means: Floats, whiteners: Floats, constants: Floats, memory: Floats, out: Floats
    ) -> bool:
        """It stops and returns False at a value that is not finite."""
        work = numbers(vectors(memory))
        results = work + 2 * frames.shape[1] * TILE
        for tile in range((len(frames) + TILE - 1) // TILE):
            if not read_columns(frames, tile * TILE, work):
                return False
            for state in range(len(constants)):
                _score_components(work, means, whiteners, constants, state, results + state * TILE)
                if is_mixture:
                    store(results, state * TILE, _log_sum(results + state * TILE, constants.shape[1], False))
            write_columns(results, tile * TILE, out)
        return True

    return vector_kernel(scores, is_mixture)


@inline
def _add_moments(work: Pointer, mean: Pointer, features: int, weight: Lanes, full: bool, sums: Vectors) -> None:
    sums[0] += fold(weight)
    seconds, centred = sums + (1 + features), work + features * TILE
    for d in range(features):
        deviation = load_tile(work, d * TILE) - mean[d]
        weighted = deviation * weight
        sums[1 + d] += fold(weighted)
        if full:
            store(centred, d * TILE, deviation)
            for e in range(d):
                seconds[e] = add_products(seconds[e], weighted, load_tile(centred, e * TILE))
            seconds = seconds + d
        seconds[0] = add_products(seconds[0], weighted, deviation)
        seconds = seconds + 1


@cache
def gatherer(is_mixture: bool) -> Callable[..., bool]:
    """The kernel that adds up each component's weight, first moments and second (the diagonal or lower triangle)."""

    def moments(
        frames: Floats,
        means: Floats,
        whiteners: Floats,
        constants: Floats,
        memory: Floats,
        occupancy: Floats,
        out: Floats,
    ) -> bool:
        """They are about the present mean, and `out` is (components, all of those). It stops as `scores` does."""
        (states, mixtures), features, work = constants.shape, frames.shape[1], numbers(vectors(memory))
        shares = work + 2 * features * TILE
        parts, sums = shares + states * TILE, vectors(shares + (states + mixtures) * TILE)
        for at in range(out.size):
            sums[at] = splat(0.0)
        for tile in range((len(frames) + TILE - 1) // TILE):
            if not read_columns(frames, tile * TILE, work):
                return False
            read_columns(occupancy, tile * TILE, shares)
            for t in range(len(frames) - tile * TILE, TILE):
                for state in range(states):
                    shares[state * TILE + t] = 0.0
            for state in range(states):
                share = load_tile(shares, state * TILE)
                if not any_of(share > 0.0):
                    continue
                if is_mixture:
                    _score_components(work, means, whiteners, constants, state, parts)
                    share = share / maximum(_log_sum(parts, mixtures, True), 1.0)
                for m in range(mixtures):
                    weight, component = (
                        share * load_tile(parts, m * TILE) if is_mixture else share,
                        state * mixtures + m,
                    )
                    mean, own = pointer(means) + component * features, sums + component * out.shape[1]
                    _add_moments(work, mean, features, weight, whiteners.shape[1] > 1, own)
        for at in range(out.size):
            poke(out, at, total(sums[at]))
        return True

    return vector_kernel(moments, is_mixture)


@kernel
def colour(components: Ints, means: Floats, roots: Floats, frames: Floats) -> None:
    """Turn unit noise in `frames` into draws from `components`. `roots` are the inverses of the whiteners."""
    for t in range(len(frames)):
        frame, mean, root = frames[t], means[components[t]], roots[components[t]]
        if len(root) == 1:
            for d in range(len(frame)):
                frame[d] = mean[d] + root[0, d] * frame[d]
            continue
        for d in range(len(frame) - 1, -1, -1):
            deviation = 0.0
            for e in range(d + 1):
                deviation += root[d, e] * frame[e]
            frame[d] = mean[d] + deviation
