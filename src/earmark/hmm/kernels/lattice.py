"""The recursions in logarithms, for moves that change from frame to frame and for stays of any length.

A path is a run of stays. `enter[t, j]` sums over the paths whose stay in state `j` begins at frame `t`, and
`leave[t, j]` over those whose stay ends with it. Each is a choice among a few ways to get there, which `_arrivals` and
`_stays` list. Going forward adds the ways up, going backward shares a posterior out among them, and tracing picks one.

`arcs` is (firsts, sources, kinds): compressed sparse rows of the moves into each state. `moves[kind, t]` is such a
move's log probability, and has one column if it never changes. `lasts[0, j, d]` is the log probability that a stay in
`j` has exactly `d + 1` frames, and `lasts[1, j, d]` that it has at least so many. A plain chain's stays have one frame.
"""

import math

from earmark.arrays import Floats, Ints
from earmark.compiler import inline, kernel
from earmark.simd.elementary import LOWEST, exp
from earmark.simd.lanes import WIDTH, splat, total
from earmark.simd.memory import load_first, peek, poke, store

Arcs = tuple[Ints, Ints, Ints]
Tables = tuple[Floats, Floats, Floats, Ints]  # scores, enter, leave, and how many ways `_stays` has at each frame
_FEW = 4  # ways, which are quicker one by one than as a vector


@inline
def _arrivals(arcs: Arcs, moves: Floats, leave: Floats, t: int, state: int, ways: Floats) -> int:
    firsts, sources, kinds = arcs
    first, count = peek(firsts, state), peek(firsts, state + 1) - peek(firsts, state)
    row, column = (t - 1) * leave.shape[1], min(t, moves.shape[1] - 1)
    for way in range(count):
        move = peek(moves, peek(kinds, first + way) * moves.shape[1] + column)
        poke(ways, way, peek(leave, row + peek(sources, first + way)) + move)
    return int(count)


@inline
def _stays(tables: Tables, lasts: Floats, t: int, state: int, goes_on: bool, ways: Floats) -> int:
    """Shortest first, and without the score of frame `t` itself."""
    scores, enter, _, reach = tables
    states, heard = enter.shape[1], 0.0
    at, table = t * states + state, (goes_on * states + state) * lasts.shape[2]
    count = peek(reach, at)
    for way in range(count):
        heard += peek(scores, at - way * states) if way else 0.0
        poke(ways, way, peek(enter, at - way * states) + heard + peek(lasts, table + way))
    return int(count)


@inline
def _stops(leave: Floats, t: int, stop: Floats, ways: Floats) -> int:
    for state in range(len(stop)):
        ways[state] = leave[t, state] + stop[state]
    return len(stop)


@inline
def _best(ways: Floats, count: int) -> tuple[int, float]:
    best, peak = 0, LOWEST
    for way in range(count):
        best, peak = (way, peek(ways, way)) if peek(ways, way) > peak else (best, peak)
    return best, peak


@inline
def _weigh(ways: Floats, count: int, only_best: bool) -> tuple[float, float]:
    """Turn the logarithms into weights, and return the logarithm of their unit and their sum."""
    best, peak = _best(ways, count)
    if peak == LOWEST:
        return -math.inf, 1.0
    if only_best or count < _FEW:
        mass = 0.0
        for way in range(count):
            poke(ways, way, 1.0 if way == best else 0.0 if only_best else math.exp(peek(ways, way) - peak))
            mass += peek(ways, way)
        return peak, mass
    masses = splat(0.0)
    for way in range(0, count, WIDTH):
        weights = exp(load_first(ways, way, count - way, -math.inf) - peak)
        store(ways, way, weights)
        masses += weights
    return peak, total(masses)


@inline
def _sum(ways: Floats, count: int, only_best: bool) -> float:
    if count == 1:
        return float(peek(ways, 0))
    unit, mass = _weigh(ways, count, only_best)
    return unit + math.log(mass)


@inline
def _predict(tables: Tables, lasts: Floats, t: int, ways: Floats, predictions: Floats) -> float:
    """Note each state's chance at frame `t`, and move the frame's log-likelihood out of its scores."""
    scores, states = tables[0], predictions.shape[1]
    for state in range(states):
        predictions[t, state] = _sum(ways, _stays(tables, lasts, t, state, True, ways), False)
    likelihood = _sum(ways, _stops(predictions, t, scores[t], ways), False)
    for state in range(states):  # an impossible frame counts as missing, so that the later ones can be judged
        scores[t, state] = scores[t, state] - likelihood if likelihood > -math.inf else 0.0
    return likelihood


@kernel
def forward(
    arcs: Arcs,
    moves: Floats,
    lasts: Floats,
    starts: Floats,
    stop: Floats,
    tables: Tables,
    bounds: Ints,
    done: int,
    margin: float,
    only_best: bool,
    ways: Floats,
    predictions: Floats,
    out: Floats,
) -> None:
    """Fill the `tables` from frame `done` on, and write each sequence's score to `out`.

    The longest stay is forgotten once it is `margin` less likely than a shorter one.
    Unless `predictions` is empty, it gets log P(state | earlier frames), `out` gets each frame's log-likelihood, and
    the sequences are left open.
    """
    scores, enter, leave, reach = tables
    predicts = len(predictions) > 0
    for s in range(len(bounds) - 1):
        first, last = bounds[s], bounds[s + 1] - 1
        for t in range(max(first, done), last + 1):
            for state in range(len(stop)):
                if t == first:
                    enter[t, state], reach[t, state] = starts[min(s, len(starts) - 1), state], 1
                else:
                    enter[t, state] = _sum(ways, _arrivals(arcs, moves, leave, t, state, ways), only_best)
                    reach[t, state] = min(reach[t - 1, state] + 1, lasts.shape[2])
            if predicts:
                out[t] = _predict(tables, lasts, t, ways, predictions)
            is_cut = t == last and not predicts
            for state in range(len(stop)):
                count = _stays(tables, lasts, t, state, is_cut, ways)
                if count > 1 and not is_cut:
                    least = _best(ways, count)[1] - margin
                    while count > 1 and ways[count - 1] < least:
                        count -= 1
                leave[t, state], reach[t, state] = _sum(ways, count, only_best) + scores[t, state], count
        if not predicts:
            out[s] = _sum(ways, _stops(leave, last, stop, ways), only_best)


@kernel
def backward(
    arcs: Arcs,
    moves: Floats,
    lasts: Floats,
    stop: Floats,
    tables: Tables,
    bounds: Ints,
    weights: Floats,
    only_best: bool,
    ways: Floats,
    ending: Floats,
    counts: tuple[Floats, Floats, Floats, Floats],
) -> None:
    """Share out each sequence's weight. `counts` gains the expected occupancy, `enter`, `moves` and `lasts`."""
    (firsts, sources, kinds), leave = arcs, tables[2]
    occupancy, entered, moved, lasted = counts
    for s in range(len(bounds) - 1):
        first, last = bounds[s], bounds[s + 1] - 1
        unit, mass = _weigh(ways, _stops(leave, last, stop, ways), only_best)
        for state in range(len(stop)):
            ending[state] = ways[state] * weights[s] / mass if unit > -math.inf else 0.0
        for t in range(last, first - 1, -1):
            for state in range(len(stop)):
                if ending[state]:
                    count = _stays(tables, lasts, t, state, t == last, ways)
                    scale, covering = ending[state] / _weigh(ways, count, only_best)[1], 0.0
                    for way in range(count - 1, -1, -1):
                        share = ways[way] * scale
                        covering += share
                        occupancy[t - way, state] += covering
                        entered[t - way, state] += share
                        lasted[int(t == last), state, way] += share
                    ending[state] = 0.0
            for state in range(len(stop) if t > first else 0):
                if entered[t, state]:
                    count = _arrivals(arcs, moves, leave, t, state, ways)
                    scale = entered[t, state] / _weigh(ways, count, only_best)[1]
                    for way in range(count):
                        ending[sources[firsts[state] + way]] += ways[way] * scale
                        moved[kinds[firsts[state] + way], min(t, moved.shape[1] - 1)] += ways[way] * scale


@inline
def _choose(ways: Floats, count: int, is_random: bool, choices: Floats, at: int) -> int:
    if is_random:
        left, chosen = choices[at] * _weigh(ways, count, False)[1], 0
        for way in range(count):
            chosen, left = way if ways[way] > 0 and left >= 0 else chosen, left - ways[way]
        return chosen
    for _ in range(int(choices[at]) + 1):
        chosen, peak = _best(ways, count)
        ways[chosen] = -math.inf
    following = _best(ways, count)[1]
    choices[at] = peak - following if following > LOWEST else math.inf
    return chosen


@kernel
def trace_back(
    arcs: Arcs,
    moves: Floats,
    lasts: Floats,
    stop: Floats,
    tables: Tables,
    bounds: Ints,
    is_random: bool,
    choices: Floats,
    ways: Floats,
    paths: Ints,
) -> None:
    """Follow each of `paths` from the end of each sequence, which must be possible, back to where `bounds` starts it.

    A frame has two `choices`: how long the stay that ends with it lasts, and before that its state. If `is_random`
    they are uniform numbers. Otherwise they are ranks, where 0 is the best way, and each that is used is replaced by
    what the next rank would lose.
    """
    (firsts, sources, _), leave = arcs, tables[2]
    for number in range(len(paths)):
        own = choices[number]
        for s in range(len(bounds) - 1):
            t = last = bounds[s + 1] - 1
            while t >= bounds[s]:
                at = 2 * (t - bounds[0])
                if t == last:
                    state = _choose(ways, _stops(leave, t, stop, ways), is_random, own, at + 1)
                else:
                    count = _arrivals(arcs, moves, leave, t + 1, state, ways)
                    state = sources[firsts[state] + _choose(ways, count, is_random, own, at + 1)]
                length = 1 + _choose(ways, _stays(tables, lasts, t, state, t == last, ways), is_random, own, at)
                for _ in range(min(length, t + 1 - bounds[s])):
                    paths[number, t - bounds[0]] = state
                    t -= 1
