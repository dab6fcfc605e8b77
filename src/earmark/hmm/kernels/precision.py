"""When plain arithmetic on probabilities is exact, and when a frame needs logarithms.

The forward pass alternates `belief = predicted * likelihood` and `predicted = belief @ transitions`.
Underflow can put an absolute error of at most `LEAST_LIKELIHOOD * BOOST` (1e-275) into a belief. That
cannot be seen in a prediction above `FLOOR`. A prediction below `FLOOR` is trusted only if no belief was
*faint*, that is, positive yet under `FLOOR` divided by the smallest transition: then it is a true zero.
Any other frame is computed again in logarithms, so no state is ever lost.
"""

import math

from earmark.compiler import inline
from earmark.simd.lanes import Lanes, Mask

FLOOR = 1e-250
LEAST_LIKELIHOOD = 1e-305  # stands for anything smaller that is not a true zero
BOOST = 2.0**100  # a row is multiplied by this, exactly, when all of it has sunk below the inverse
LOG_BOOST = math.log(BOOST)
LOG_SAFE = math.log(1e-200)  # leave logarithms only well above the floor, so as not to return at once
LOWEST = -1.7e308  # stands for -inf where that would be subtracted from itself
RECENTRE_BELOW = -1e5  # Viterbi scores are moved back to zero before they grow too large to tell paths apart


@inline
def faint(predicted: Lanes, likelihood: Lanes, threshold: float) -> Mask:
    return (predicted * likelihood < threshold) & (predicted > 0.0) & (likelihood > 0.0)


@inline
def needs_logs(logs: Lanes) -> Mask:
    return (logs < LOG_SAFE) & (logs > -math.inf)
