"""A traced function gives in onnxruntime what it gives in NumPy, or else refuses to be traced."""

import numpy as np
import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from earmark.export import primitives, recursions  # noqa: F401
from earmark.export.state import StateLayout
from earmark.export.tracer import Graph, Tensor, Type, leaves, scan
from earmark.speech.alignment.lexicon import Lexicon, Moves
from earmark.speech.features.mel import WHISPER_BANK
from earmark.speech.features.tdnn import shipped_encoder
from earmark.traceable import arange, both, branch, choose, either, look_up, vector

onnxruntime = pytest.importorskip("onnxruntime")
TABLE = np.random.default_rng(0).normal(size=(6, 3))


def traced(function, *examples):
    """The function as a graph, for arguments like the examples."""
    graph, examples = Graph(), list(map(np.asarray, examples))
    names = [graph.declare(Type(each.dtype, each.shape)) for each in examples]
    results = list(leaves(function(*(Tensor(graph, name) for name in names))))
    model = graph.model("test", names, {f"out{number}": each.name for number, each in enumerate(results)})
    onnx.checker.check_model(model, full_check=True)
    session = onnxruntime.InferenceSession(model.SerializeToString())
    return lambda *arguments: session.run(None, dict(zip(names, map(np.asarray, arguments), strict=True)))


FUNCTIONS = {
    "arithmetic": lambda a, n: (1 - a * n / 3, (n - 4) // 3, (n - 4) % 3, abs(-a), np.maximum(a, n), a * (a > 0)),
    "elementary": lambda a, n: (np.log1p(a * a), np.log10(np.exp(a)), np.tanh(a), np.sqrt(a * a), np.cos(n)),
    "logic": lambda a, n: ((a > 0) & ~(a >= 1) | (n == 2), (a[:, 0] <= -1).any(), np.where(a < 0, n, 0.5)),
    "products": lambda a, n: (a @ TABLE.T, a[0] @ a[1], np.vecdot(a, TABLE[0])),
    "reductions": lambda a, n: (a.sum(), a.mean(axis=0), a.max(axis=1, keepdims=True, initial=0.5), (a > 0).sum()),
    "positions": lambda a, n: (a.argmax(axis=1), a.cumsum(), a.min(), np.flatnonzero(a[:, 0] > 0)),
    "slices": lambda a, n: (a[n:], a[:-n, 1], a[..., -1:], a[None, 2, :n], a[n : n + 99].shape[0], a[:n].sum(axis=0)),
    "indices": lambda a, n: (a[n], a[:, np.array([[0], [2]])], a[a[:, 0] > 0], look_up(TABLE, arange(0, n) % 3, 1)),
    "shapes": lambda a, n: (a.T, a.reshape(-1, 3, 2).swapaxes(0, 2), a[:n].ravel(), a.repeat(2, axis=1)),
    "joins": lambda a, n: (np.concatenate([a[:n], TABLE]), np.column_stack([a, a[:, 0]]), vector(n, 2.5, a[0, 0])),
    "choices": lambda a, n: (choose(n > 2, (a, 1), (-a, n)), branch(n > 2, lambda: (a[n], 0), lambda: (a[0], n))),
    "short circuits": lambda a, n: (both(n < 2, lambda: a[5 * n, 0] > 0), either(n > 1, lambda: a[5 * n, 0] > 0)),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_graph_agrees_with_numpy(name):
    arrays = np.random.default_rng(0).normal(size=(5, 6, 3)).astype(np.float32)
    run = traced(FUNCTIONS[name], arrays[0], 1)
    for number, array in enumerate(arrays, 1):
        expected = leaves(FUNCTIONS[name](array, np.int64(number)))
        for found, own in zip(run(array, number), expected, strict=True):
            assert (found.shape, found.dtype.kind) == (np.shape(own), np.asarray(own).dtype.kind)
            assert_allclose(found, own, rtol=1e-5, atol=1e-6)


def test_writes_happen_only_in_the_branch_that_is_taken():
    def step(state, row):
        table, count = state

        def clear():
            table[table > 1] = 0
            return count

        def write():
            table[count, 1:] = row[0]
            branch(row[1] > 0, lambda: table.__setitem__((0, np.array([2, 0])), row[1:]), lambda: None)
            return count + 1

        return (table, branch(row[0] > 0, write, clear)), table.sum()

    rows, state, sums = np.random.default_rng(3).normal(0.5, 1, (12, 3)).astype(np.float32), (np.zeros((12, 3)), 0), []
    found = traced(lambda given: scan(step, state, given), rows)(rows)
    for row in rows:
        state, total = step(state, row)
        sums.append(total)
    for one, other in zip(found, [*state, sums], strict=True):
        assert_allclose(one, other, atol=1e-5)


@pytest.mark.parametrize(
    "function",
    [
        lambda a: a if a[0, 0] > 0 else -a,
        np.asarray,
        np.sort,
        lambda a: a[::2],
        lambda a: a[np.arange(2), np.arange(2)],
        lambda a: scan(lambda state, row: (state, state[1:].__setitem__(0, row)), a, a),
    ],
)
def test_what_would_be_traced_wrongly_is_refused(function):
    with pytest.raises(TypeError, match=r"trac"):
        traced(function, np.ones((3, 3), np.float32))


def test_the_encoder_agrees():
    def encode(samples):
        return shipped_encoder().step(shipped_encoder().start(), WHISPER_BANK.powers(samples))[1]

    samples = np.random.default_rng(0).normal(size=240 + 640 * 12).astype(np.float32)
    assert_allclose(traced(encode, samples)(samples)[0], encode(samples), atol=1e-3)


@settings(max_examples=8)
@given(st.integers(0, 1000), st.sampled_from([Moves(), Moves(0.7, 0.3)]))
def test_the_recursions_agree_with_the_engine(seed, moves):
    rng = np.random.default_rng(seed)
    lexicon = Lexicon(rng.integers(1, 9, 4), moves)
    scores = rng.normal(0, 20, (20, lexicon.width)).astype(np.float32)
    run = traced(lambda a, n, word: (lexicon.scores_of(a[:n]), lexicon.states_of(a[:n], word)), scores, 0, 0)
    for word, frames in enumerate(rng.integers(np.maximum(lexicon.shortest, 2), 21)):
        totals, states = run(scores, frames, word)
        assert_allclose(np.where(totals > -1e20, totals, -np.inf), lexicon.scores_of(scores[:frames]), atol=1e-3)
        assert_array_equal(states, lexicon.states_of(scores[:frames], word))


def test_a_state_starts_from_zeros_and_counts_exactly_for_years():
    first = 7, (np.array([-np.inf, 2.0]), np.array([[-1, 10**12 + 1]])), np.ones((2, 2), np.float32)
    layout = StateLayout(first)

    def step(state):
        count, (scores, integers), singles = layout.unpacked(state)
        return layout.packed((count + 1, (scores + 1, integers + 1), singles * 2)), count, scores, integers, singles

    run, state = traced(step, zeros := np.zeros(layout.size, np.float32)), zeros
    for _ in range(3):
        state, *found = run(state)
    assert np.isfinite(state).all()
    assert [each.tolist() for each in found] == [9, [-np.inf, 4], [[1, 10**12 + 3]], [[4, 4], [4, 4]]]
