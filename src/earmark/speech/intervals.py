"""How far a measured share can be trusted."""

import math

_Z = 1.959964  # 95% of a normal distribution


def wilson_interval(share: float, count: float) -> tuple[float, float]:
    reach = _Z * math.sqrt(share * (1 - share) * count + _Z**2 / 4)
    low, high = ((share * count + _Z**2 / 2 + sign * reach) / (count + _Z**2) for sign in (-1, 1))
    return max(float(low), 0), min(float(high), 1)
