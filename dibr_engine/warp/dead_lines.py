"""Lines of junk at a picture's edge, as sensors and capture cards leave them.

Warped into the view they are a visible stripe, and a filler would spread them over the whole strip beyond.
"""

from dataclasses import replace
from functools import singledispatch

import numpy as np

from dibr_engine.arrays import Mask, Planes
from dibr_engine.planes import Window, extended
from dibr_engine.view import View

_MOST_LINES = 3
# A dead line differs from the next by this many times more than the lines further in differ from each other...
_TIMES_THE_TEXTURE = 4
# ...and by this share of the peak value.
_LEAST_JUMP = 0.02
_LINES_READ = _MOST_LINES + 5


def without_dead_lines(view: View) -> View:
    """`view` with the depth of its dead lines unknown, so that the warp leaves them out.

    They get the colour of the first good line, since interpolating that one reads them.
    """
    if min(view.size) < 8 * _LINES_READ:
        return view
    top, right, bottom, left = (
        _dead(np.rot90(np.asarray(view.color), turns, (1, 2)), view.space.peak) for turns in range(4)
    )
    if not top + right + bottom + left:
        return view
    window = slice(top, view.size[1] - bottom), slice(left, view.size[0] - right)
    return replace(view, color=extended(view.color, window), depth_holes=unknown_outside(view.depth_holes, window))


def _dead(color: Planes, peak: int) -> int:
    """How many of the top lines are."""
    jumps = np.abs(np.diff(color[:, :_LINES_READ].astype(np.float32), axis=1)).mean(axis=(0, 2))
    threshold = max(_TIMES_THE_TEXTURE * jumps[_MOST_LINES:].max(), _LEAST_JUMP * peak)
    return int(np.flatnonzero(jumps[:_MOST_LINES] > threshold).max(initial=-1)) + 1


@singledispatch
def unknown_outside(unknown: Mask, window: Window) -> Mask:
    more = np.ones_like(unknown)
    more[window] = unknown[window]
    return more
