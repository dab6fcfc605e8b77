"""exp and log on vectors, to within a few units in the last place. LLVM would call libm lane by lane."""

import math

from earmark.compiler import inline
from earmark.simd.lanes import Lanes, exponent_as_low_bits, low_bits_as_exponent, mantissa, maximum, minimum, where

LN2 = math.log(2)
LOWEST = -1.7e308  # stands for -inf where that would be subtracted from itself
_BIAS = 2.0**52 + 1023  # adding this rounds to an integer and leaves it, biased, in the low bits
_ROUNDER = 1.5 * 2.0**52  # this rounds far larger negative numbers too
_LN2_HIGH, _LN2_LOW = 0.693147180369123816490, 1.90821492927058770002e-10  # k * high is exact
_SQRT2 = math.sqrt(2)
_SMALLEST_LOG = -708.0


@inline
def power_of_two(k: Lanes) -> Lanes:
    """For whole k up to 1023, and -inf. Results that would be subnormal are zero."""
    return low_bits_as_exponent(maximum(k, -1023.0) + _BIAS)


@inline
def exponent(x: Lanes) -> Lanes:
    """The k for which a normal positive x is `mantissa(x) * 2 ** k`."""
    return exponent_as_low_bits(x) - _BIAS


@inline
def _exp_near_zero(r: Lanes) -> Lanes:
    """Taylor's series, grouped so that its parts run side by side."""
    r2 = r * r
    r4 = r2 * r2
    low = (1 / 2 + r * (1 / 6)) + r2 * (1 / 24 + r * (1 / 120))
    middle = (1 / 720 + r * (1 / 5040)) + r2 * (1 / 40320 + r * (1 / 362880))
    high = (1 / 3628800 + r * (1 / 39916800)) + r2 * (1 / 479001600 + r * (1 / 6227020800))
    return 1.0 + (r + r2 * (low + r4 * (middle + r4 * high)))


@inline
def exp(x: Lanes) -> Lanes:
    """For x up to 709. Results that would be subnormal are zero."""
    bounded = maximum(x, _SMALLEST_LOG)
    biased = bounded * (1 / LN2) + _BIAS
    k = biased - _BIAS
    series = _exp_near_zero(bounded - k * _LN2_HIGH - k * _LN2_LOW)
    return where(x > _SMALLEST_LOG, series * low_bits_as_exponent(biased), 0.0)


@inline
def exp_in_parts(x: Lanes) -> tuple[Lanes, Lanes]:
    """The m from 1 to 4 and the whole k for which exp(x) is `m * 2 ** k`, however far x lies below zero."""
    k = x * (1 / LN2) + _ROUNDER - _ROUNDER
    remainder = x - k * _LN2_HIGH - k * _LN2_LOW  # mere rounding, for a huge x
    return 2.0 * _exp_near_zero(minimum(maximum(remainder, -0.5), 0.5)), k - 1.0


@inline
def log(x: Lanes) -> Lanes:
    """For zero and normal positive numbers. A subnormal one gives about -709."""
    m = mantissa(x)
    large = m > _SQRT2
    k = exponent(x) + where(large, 1.0, 0.0)
    m = where(large, m * 0.5, m)
    # log m = 2 atanh s
    s = (m - 1.0) / (m + 1.0)
    s2 = s * s
    s4 = s2 * s2
    s8 = s4 * s4
    low = (2 / 3 + s2 * (2 / 5)) + s4 * (2 / 7 + s2 * (2 / 9))
    middle = (2 / 11 + s2 * (2 / 13)) + s4 * (2 / 15 + s2 * (2 / 17))
    series = low + s8 * (middle + s8 * (2 / 19 + s2 * (2 / 21)))
    return where(x > 0.0, k * LN2 + (s + s + s * s2 * series), -math.inf)
