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
    """`view` with the depth of its dead lines unknown, so that the warp leaves them out."""
    if min(view.size) < 8 * _LINES_READ:
        return view
    dead = [_dead(np.rot90(np.asarray(view.color), turns, (1, 2)), view.space.peak) for turns in range(4)]
    return replace(view, depth_holes=unknown_outside(view.depth_holes, _within(*dead))) if any(dead) else view


def clean_color(view: View) -> Planes:
    """Its colour with the first good line repeated over the dead ones, which interpolating that line would read."""
    return extended(view.color, live_window(view.depth_holes))


def _within(top: int, right: int, bottom: int, left: int) -> Window:
    return slice(top, -bottom or None), slice(left, -right or None)


@singledispatch
def live_window(unknown: Mask) -> Window:
    return _within(*(int(np.rot90(unknown, turns)[: _MOST_LINES + 1].all(axis=1).argmin()) for turns in range(4)))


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
