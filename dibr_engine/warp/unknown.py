"""A guess at the depth of source pixels that have none, so that their colour is not lost."""

import numpy as np

from dibr_engine.arrays import Depth, Mask
from dibr_engine.compiled import kernel
from dibr_engine.view import View
from dibr_engine.warp.geometry import EMPTY


def complete_depth(view: View) -> View:
    """Give each unknown run the farther of the depths at its ends. A view with no depth at all stays as it is.

    Depth is mostly unknown where the rig's other camera or projector was shadowed, which is on the background.
    """
    if not view.depth_holes.any() or view.depth_holes.all():
        return view
    return view.filled(inverse_depth=completed(view.inverse_depth.copy(), view.depth_holes))


def completed(depth: Depth, unknown: Mask) -> Depth:
    """The same for arrays, of which some must be known. It writes into `depth`."""
    if not unknown.any():
        return depth
    _extend_background(depth, unknown)
    blank_rows = unknown.all(axis=1, keepdims=True)
    if blank_rows.any():
        columns = depth.T.copy()
        _extend_background(columns, np.repeat(blank_rows.T, len(columns), axis=0))
        depth = columns.T.copy()
    return depth


@kernel
def _extend_background(depth: Depth, unknown: Mask) -> None:
    height, width = depth.shape
    for y in range(height):
        begin = 0
        for end in range(width + 1):
            if end == width or not unknown[y, end]:
                if begin < end:
                    left = depth[y, begin - 1] if begin > 0 else -EMPTY
                    right = depth[y, end] if end < width else -EMPTY
                    depth[y, begin:end] = min(left, right)
                begin = end + 1
