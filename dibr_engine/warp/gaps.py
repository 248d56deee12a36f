"""The runs of a z-buffer that nothing has reached."""

import numpy as np

from dibr_engine.arrays import Array, Depth, Mask, Planes
from dibr_engine.compiled import helper, kernel
from dibr_engine.warp.geometry import EMPTY, ZERO

BLOCK = 32  # Pixels that are tested at once.


@helper
def next_gap(depth: Array, x: int) -> tuple[int, int]:
    """The start and end of a row's first gap from `x` on. If there is none, both are the row's length."""
    while x + BLOCK <= len(depth) and depth[np.uint64(x)] > EMPTY:
        block, found = depth[x : x + BLOCK], False
        for i in range(len(block)):
            found |= block[i] <= EMPTY
        if found:
            break
        x += BLOCK
    while x < len(depth) and depth[np.uint64(x)] > EMPTY:
        x += 1
    end = x
    while end < len(depth) and depth[np.uint64(end)] <= EMPTY:
        end += 1
    return x, end


@kernel
def mark_holes(color: Planes, depth: Depth, black: Array, holes: Mask) -> None:
    """Set `holes` in the gaps, and make them black and infinitely far."""
    for y in range(len(depth)):
        row, end = depth[y], 0
        while end < len(row):
            start, end = next_gap(row, end)
            for i in range(start, end):
                x = np.uint64(i)
                holes[y, x], row[x] = True, ZERO
                color[0, y, x], color[1, y, x], color[2, y, x] = black[0], black[1], black[2]
