"""Scores and moments of Gaussian mixtures, a tile of frames at a time.

Every component subtracts its own mean before anything is squared. Expanding the square would hand the work
to BLAS, but cancels badly for a component that is narrow or far from the others.

`means` is (components, features), with a state's components together. `whiteners` turns a centred frame into
unit noise: (components, 1, features) inverse deviations, or (components, features, features) lower triangles.
`constants` is (states, mixtures): log weight plus log normaliser. `work` holds tiles: one for each feature,
another for each feature, and one for each component of a state.
"""

from earmark.arrays import Floats, Ints
from earmark.compiler import inline, kernel
from earmark.simd.elementary import LOWEST, exp, log
from earmark.simd.lanes import TILE, WIDTH, Lanes, any_of, fold, maximum, splat_tile
from earmark.simd.memory import load, load_tile, peek, poke, store
from earmark.simd.scratch import transpose


@inline
def _centred(work: Floats, means: Floats, component: int, d: int) -> Lanes:
    return load_tile(work, d * TILE) - peek(means, component * means.shape[1] + d)


@inline
def _squared_distance(work: Floats, means: Floats, whiteners: Floats, component: int) -> Lanes:
    features, distance = means.shape[1], splat_tile(0.0)
    if whiteners.shape[1] == 1:
        for d in range(features):
            noise = _centred(work, means, component, d) * peek(whiteners, component * features + d)
            distance += noise * noise
        return distance
    for d in range(features):
        store(work, (features + d) * TILE, _centred(work, means, component, d))
        noise = splat_tile(0.0)
        for e in range(d + 1):
            noise += load_tile(work, (features + e) * TILE) * peek(whiteners, (component * features + d) * features + e)
        distance += noise * noise
    return distance


@inline
def _mixture(work: Floats, means: Floats, whiteners: Floats, constants: Floats, state: int) -> tuple[Lanes, Lanes]:
    """A state's density as `exp(peak) * mass`. Each component's part of `mass` is left in its tile."""
    mixtures, parts = constants.shape[1], 2 * means.shape[1] * TILE
    peak, mass = splat_tile(LOWEST), splat_tile(0.0)
    for m in range(mixtures):
        score = constants[state, m] - 0.5 * _squared_distance(work, means, whiteners, state * mixtures + m)
        if mixtures == 1:
            return score, splat_tile(1.0)
        store(work, parts + m * TILE, score)
        peak = maximum(peak, score)
    for m in range(mixtures):
        part = exp(load_tile(work, parts + m * TILE) - peak)
        store(work, parts + m * TILE, part)
        mass += part
    return peak, mass


@kernel
def scores(frames: Floats, means: Floats, whiteners: Floats, constants: Floats, work: Floats, out: Floats) -> None:
    result = 2 * frames.shape[1] * TILE
    for first in range(0, len(frames), TILE):
        count = min(TILE, len(frames) - first)
        transpose(frames, first, count, work)
        for state in range(len(constants)):
            peak, mass = _mixture(work, means, whiteners, constants, state)
            store(work, result, peak + log(mass) if constants.shape[1] > 1 else peak)
            for t in range(count):
                poke(out, (first + t) * len(constants) + state, peek(work, result + t))


@inline
def _add(sums: Floats, number: int, tile: Lanes) -> None:
    store(sums, number * WIDTH, load(sums, number * WIDTH) + fold(tile))


@inline
def _add_moments(work: Floats, means: Floats, component: int, weight: Lanes, full: bool, sums: Floats) -> None:
    features, at = means.shape[1], component * sums.shape[1]
    _add(sums, at, weight)
    second = at + 1 + features
    for d in range(features):
        centred = _centred(work, means, component, d)
        weighted = centred * weight
        _add(sums, at + 1 + d, weighted)
        if full:
            store(work, (features + d) * TILE, centred)
            for e in range(d):
                _add(sums, second, weighted * load_tile(work, (features + e) * TILE))
                second += 1
        _add(sums, second, weighted * centred)
        second += 1


@kernel
def moments(
    frames: Floats, occupancy: Floats, means: Floats, whiteners: Floats, constants: Floats, work: Floats, sums: Floats
) -> None:
    """Add up each component's weight, its first moments and its second (the diagonal or the lower triangle).

    Moments are about the component's present mean. `sums` is (components, all of those, lanes to add up).
    """
    parts, mixtures = 2 * frames.shape[1] * TILE, constants.shape[1]
    for first in range(0, len(frames), TILE):
        count = min(TILE, len(frames) - first)
        transpose(frames, first, count, work)
        for state in range(len(constants)):
            store(work, parts, splat_tile(0.0))
            for t in range(count):
                poke(work, parts + t, peek(occupancy, (first + t) * len(constants) + state))
            share = load_tile(work, parts)
            if not any_of(share > 0.0):
                continue
            if mixtures > 1:
                share = share / maximum(_mixture(work, means, whiteners, constants, state)[1], 1.0)
            for m in range(mixtures):
                weight = share * load_tile(work, parts + m * TILE) if mixtures > 1 else share
                _add_moments(work, means, state * mixtures + m, weight, whiteners.shape[1] > 1, sums)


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
