"""Normal random numbers, a stream for each lane: xoshiro128++ (Blackman and Vigna 2021) and Box-Muller.

The logarithm and the sine are polynomials, which vectorise, and round alike on every processor.
"""

import numpy as np

from emtscope.circuits.lanes import bits_as_single, bits_of, load, root, signed_as_single, store
from emtscope.stats.compiled import subroutine

STATE_WORDS = 4
_ONE, _ROOT_HALF, _MANTISSA = 0x3F800000, 0x3F3504F3, 0x7FFFFF
_LOG_2 = float(np.log(2))


@subroutine
def fill_normal(streams: np.ndarray, normal: np.ndarray) -> None:
    """Fill an even number of rows of single precision, and move the streams on."""
    s0, s1, s2, s3 = load(streams, 0), load(streams, 1), load(streams, 2), load(streams, 3)
    radius = signed_as_single(s0)
    for row in range(len(normal)):
        total, shifted = s0 + s3, s1 << 9
        word = (total << 7 ^ total >> 25) + s0
        s2, s3 = s2 ^ s0, s3 ^ s1
        s0, s1, s2, s3 = s0 ^ s3, s1 ^ s2, s2 ^ shifted, s3 << 11 ^ s3 >> 21
        if row % 2 == 0:
            # A uniform number, split into a power of two and a factor near 1.
            bits = bits_of((signed_as_single(word >> 1) + 0.5) * 2.0**-31) + (_ONE - _ROOT_HALF)
            factor = bits_as_single((bits & _MANTISSA) + _ROOT_HALF)
            ratio = (factor - 1) / (factor + 1)
            square = ratio * ratio
            log = ratio * (2 + square * (2 / 3 + square * (2 / 5 + square * (2 / 7))))
            radius = root((127 - signed_as_single(bits >> 23)) * (2 * _LOG_2) - log * 2)
        else:
            half = signed_as_single(word) * (np.pi / 2**32)
            square = half * half
            sine = half * (
                1
                + square
                * (-1 / 6 + square * (1 / 120 + square * (-1 / 5040 + square * (1 / 362880 - square * 2.47e-8))))
            )
            cosine = 1 + square * (
                -1 / 2 + square * (1 / 24 + square * (-1 / 720 + square * (1 / 40320 - square * 2.71e-7)))
            )
            store(normal, row - 1, radius * (1 - sine * sine * 2))
            store(normal, row, radius * sine * cosine * 2)
    store(streams, 0, s0)
    store(streams, 1, s1)
    store(streams, 2, s2)
    store(streams, 3, s3)
