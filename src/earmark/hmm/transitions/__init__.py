"""How a model's chain is made, and how training updates it."""

from earmark.hmm.transitions.fixed import FixedTransitions

__all__ = ["FixedTransitions"]
