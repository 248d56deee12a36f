"""Slopes in place of the terraces that whole numbers make of them."""

import numpy as np

from dibr_engine.arrays import Array, Depth, Real
from dibr_engine.compiled import helper, kernel

REACH = 8
VISIBLE = 0.2  # A step of this many pixels of parallax.
_SAME_SLOPE = 1.5  # Steps.


def smooth_terraces(depth: Depth, step: float) -> None:
    """In place. `step` is the depth of one code. No value moves by more than half of it, and real edges stay."""
    _smooth(np.pad(depth, REACH, "edge"), np.float32(_SAME_SLOPE * step), np.float32(step / 2), depth)


@helper
def _pull(before: Real, here: Real, after: Real, limit: Real) -> Real:
    """Toward two opposite neighbours. An even slope pulls neither way."""
    return before + after - here - here if max(abs(before - here), abs(after - here)) < limit else np.float32(0)


@kernel
def _smooth(padded: Array, limit: Real, most: Real, out: Depth) -> None:
    height, width = out.shape
    line, share = np.empty(width + 2 * REACH, np.float32), np.float32(1 / (2 * REACH + 1))
    for y in range(height):
        rows = padded[y : y + 2 * REACH + 1]
        for x in range(line.size):
            here, pull = rows[REACH, x], np.float32(0)
            for k in range(REACH):
                pull += _pull(rows[k, x], here, rows[2 * REACH - k, x], limit)
            line[x] = here + share * pull
        row = out[y]
        for x in range(width):
            here, pull = line[np.uint64(x + REACH)], np.float32(0)
            for k in range(REACH):
                pull += _pull(line[np.uint64(x + k)], here, line[np.uint64(x + 2 * REACH - k)], limit)
            row[x] = min(max(here + share * pull, row[x] - most), row[x] + most)
