"""The forward, backward and Viterbi recursions on a plain chain, written once for every shape.

`sweep` is the kernel. It runs `forward` and then one of the passes in `backward`, in one of three arithmetics:

- `scaled` is plain floating point. It is the quickest, and says when underflow could have changed its answer.
- `unbounded` gives each number an exponent of its own, and is exact on every input.
- `max_plus` turns the same recursion into Viterbi's.

An arithmetic is a module with the names that `scaled` documents. `rows` says what the lanes of a vector hold,
so read it first.
"""
