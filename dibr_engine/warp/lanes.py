"""Scattered reads and writes cannot be vectorised, but on a smooth surface most of them are not scattered at all."""

import numpy as np

from dibr_engine.arrays import Array
from dibr_engine.compiled import helper

LANES = 8
# Pixels are worked on a batch at a time, in one flat array with a run of BATCH values for each field. The compiler can
# see that such fields do not overlap; it will not vectorise a loop over this many separate arrays.
BATCH = 256


@helper
def consecutive(indices: Array, x: int) -> bool:
    """Whether LANES `indices` from `x` on exist, and count up by one."""
    if x + LANES > indices.size:
        return False
    wrong = 0
    for i in range(LANES):
        wrong |= (indices[np.uint64(x + i)] - i) ^ indices[np.uint64(x)]
    return wrong == 0


@helper
def copy_lanes(source: Array, start: int, out: Array, at: int) -> None:
    """All are read before any is written, so that it compiles to one load and one store."""
    s, t = np.int64(np.uint32(start)), np.int64(np.uint32(at))  # Known not to be negative.
    a, b, c, d = source[s], source[s + 1], source[s + 2], source[s + 3]
    e, f, g, h = source[s + 4], source[s + 5], source[s + 6], source[s + 7]
    out[t], out[t + 1], out[t + 2], out[t + 3] = a, b, c, d
    out[t + 4], out[t + 5], out[t + 6], out[t + 7] = e, f, g, h
