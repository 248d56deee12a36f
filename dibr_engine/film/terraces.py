"""Slopes in place of the terraces that whole numbers make of them."""

from functools import singledispatch

import numpy as np

from dibr_engine.arrays import Array, Depth, Real
from dibr_engine.compiled import helper, kernel

REACH = 8
VISIBLE = 0.2  # A step of this many pixels of parallax.
_SAME_SLOPE = 1.5  # Steps.


def smooth_terraces(depth: Depth, step: float) -> None:
    """In place. `step` is the depth of one code. No value moves by more than half of it, and real edges stay."""
    smooth(depth, np.float32(_SAME_SLOPE * step), np.float32(step / 2))


@singledispatch
def smooth(depth: Depth, limit: Real, most: Real) -> None:
    _smooth(np.pad(depth, REACH, "edge"), limit, most, depth)


@helper
def pull(before: Real, here: Real, after: Real, limit: Real) -> Real:
    """Toward two opposite neighbours. An even slope pulls neither way."""
    return before + after - here - here if max(abs(before - here), abs(after - here)) < limit else np.float32(0)


@helper
def pulled(here: Real, total: Real) -> Real:
    return here + np.float32(1 / (2 * REACH + 1)) * total


@kernel
def _smooth(padded: Array, limit: Real, most: Real, out: Depth) -> None:
    height, width = out.shape
    line = np.empty(width + 2 * REACH, np.float32)
    for y in range(height):
        rows = padded[y : y + 2 * REACH + 1]
        for x in range(line.size):
            here, total = rows[REACH, x], np.float32(0)
            for k in range(REACH):
                total += pull(rows[k, x], here, rows[2 * REACH - k, x], limit)
            line[x] = pulled(here, total)
        row = out[y]
        for x in range(width):
            here, total = line[np.uint64(x + REACH)], np.float32(0)
            for k in range(REACH):
                total += pull(line[np.uint64(x + k)], here, line[np.uint64(x + 2 * REACH - k)], limit)
            row[x] = min(max(pulled(here, total), row[x] - most), row[x] + most)
