"""How a model's chain is made, and how training updates it."""

from earmark.hmm.transitions.constraints import Constraints
from earmark.hmm.transitions.driven import DrivenTransitions
from earmark.hmm.transitions.durations import Stays
from earmark.hmm.transitions.fixed import FixedTransitions

__all__ = ["Constraints", "DrivenTransitions", "FixedTransitions", "Stays"]
