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
    """A Chebyshev fit up to |r| = log(2) / 2, in even and odd halves that run side by side."""
    r2 = r * r
    even = 0.0013888888917213717 + r2 * (2.4801521295954376e-05 + r2 * 2.7620088445409746e-07)
    odd = 0.00019841269863053618 + r2 * (2.7557268459997064e-06 + r2 * 2.510038549551032e-08)
    even = 0.5000000000000001 + r2 * (0.04166666666662413 + r2 * even)
    odd = 0.16666666666666669 + r2 * (0.008333333333330062 + r2 * odd)
    return 1.0 + (r + r2 * (even + r * odd))


@inline
def exp_in_range(x: Lanes) -> Lanes:
    """For x from -708 to 709."""
    biased = x * (1 / LN2) + _BIAS
    k = biased - _BIAS
    return _exp_near_zero(x - k * _LN2_HIGH - k * _LN2_LOW) * low_bits_as_exponent(biased)


@inline
def exp(x: Lanes) -> Lanes:
    """For x up to 709. Results that would be subnormal are zero."""
    return where(x > _SMALLEST_LOG, exp_in_range(maximum(x, _SMALLEST_LOG)), 0.0)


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
