"""Lines of junk at a picture's edge, as sensors and capture cards leave them.

Warped into the view they are a visible stripe, and a filler would spread them over the whole strip beyond.
"""

from dataclasses import replace

import numpy as np

from dibr_engine.arrays import Planes
from dibr_engine.view import View

_MOST_LINES = 3
# A dead line differs from the next by this many times more than the lines further in differ from each other...
_TIMES_THE_TEXTURE = 4
# ...and by this share of the peak value.
_LEAST_JUMP = 0.02
_LINES_READ = _MOST_LINES + 5


def without_dead_lines(view: View) -> View:
    """`view` with the depth of its dead lines unknown, so that the warp leaves them out."""
    if min(view.size) < 8 * _LINES_READ:
        return view
    unknown = view.depth_holes
    for turns in range(4):
        lines = np.rot90(view.color, turns, axes=(1, 2))[:, :_LINES_READ].astype(np.float32)
        jumps = np.abs(np.diff(lines, axis=1)).mean(axis=(0, 2))
        threshold = max(_TIMES_THE_TEXTURE * jumps[_MOST_LINES:].max(), _LEAST_JUMP * view.space.peak)
        if (dead := np.flatnonzero(jumps[:_MOST_LINES] > threshold)).size:
            unknown = unknown.copy()
            np.rot90(unknown, turns)[: dead[-1] + 1] = True
    return replace(view, depth_holes=unknown)


def clean_color(view: View) -> Planes:
    """Its colour with the first good line repeated over the dead ones, which interpolating that line would read."""
    color = view.color
    for turns in range(4):
        if count := np.rot90(view.depth_holes, turns)[: _MOST_LINES + 1].all(axis=1).argmin():
            color = color.copy() if color is view.color else color
            turned = np.rot90(color, turns, axes=(1, 2))
            turned[:, :count] = turned[:, count, None]
    return color
