"""A guess at the depth of source pixels that have none, so that their colour is not lost."""

from functools import singledispatch

import numpy as np

from dibr_engine.arrays import Array, Depth, Mask
from dibr_engine.compiled import helper, kernel
from dibr_engine.view import View
from dibr_engine.warp.geometry import EMPTY


def complete_depth(view: View) -> View:
    """Give each unknown run the farther of the depths at its ends. A view with no depth at all stays as it is.

    Depth is mostly unknown where the rig's other camera or projector was shadowed, which is on the background.
    """
    if not view.depth_holes.any() or view.depth_holes.all():
        return view
    return view.filled(inverse_depth=completed(view.inverse_depth.copy(), view.depth_holes))


@singledispatch
def completed(depth: Depth, unknown: Mask) -> Depth:
    """The same for arrays, of which some must be known. It writes into `depth`."""
    if unknown.any():
        blank_rows = np.empty(len(depth), bool)
        _extend_rows(depth, unknown, blank_rows)
        if blank_rows.any():
            columns = depth.T.copy()
            _extend_rows(columns, np.tile(blank_rows, (len(columns), 1)), np.empty(len(columns), bool))
            depth[:] = columns.T
    return depth


@helper
def extend_background(line: Array, unknown: Mask) -> bool:
    """Returns whether none of the line is known."""
    begin, blank = 0, False
    for end in range(len(line) + 1):
        if end == len(line) or not unknown[end]:
            if begin < end:
                farther = min(line[begin - 1] if begin > 0 else -EMPTY, line[end] if end < len(line) else -EMPTY)
                blank = end - begin == len(line)
                for x in range(begin, end):
                    line[x] = farther
            begin = end + 1
    return blank


@kernel
def _extend_rows(depth: Depth, unknown: Mask, blank: Mask) -> None:
    for y in range(len(depth)):
        blank[y] = extend_background(depth[y], unknown[y])
