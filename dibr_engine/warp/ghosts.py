"""Where a depth edge misses the colour's by more than the foreground grows, an outline of the occluder stays behind.

It lies in the first background pixel beside a disocclusion, and stands out from the two that follow it in the row.
"""

import numpy as np

from dibr_engine.arrays import Array, Depth, Planes, Real
from dibr_engine.compiled import helper, kernel
from dibr_engine.warp.gaps import next_gap
from dibr_engine.warp.geometry import HALF, ZERO

# That pixel may differ from the next by TEXTURE times the following step, plus NOISE. Steps are sums over the channels,
# as shares of the peak.
TEXTURE, NOISE = np.float32(0.75), np.float32(0.015)
APART = 4  # With so many pixels between them, two gaps do not read each other's ghosts.


@helper
def _fade(color: Planes, depth: Array, y: int, x: int, dx: int, tear: Real, peak: Real) -> None:
    if not 0 <= x + 2 * dx < len(depth) or max(abs(depth[x + dx] - depth[x]), abs(depth[x + 2 * dx] - depth[x])) > tear:
        return
    step = following = ZERO
    for channel in range(3):
        inner = np.float32(color[channel, y, x + dx])
        step += abs(np.float32(color[channel, y, x]) - inner)
        following += abs(np.float32(color[channel, y, x + 2 * dx]) - inner)
    allowed = TEXTURE * following + NOISE * peak
    if step > allowed:
        for channel in range(3):
            inner = np.float32(color[channel, y, x + dx])
            color[channel, y, x] = inner + (np.float32(color[channel, y, x]) - inner) * allowed / step + HALF


@helper
def fade_beside(color: Planes, depth: Array, y: int, start: int, end: int, tear: Real, peak: Real) -> None:
    """On the far side of one gap."""
    if start > 0 and end < len(depth) and abs(depth[end] - depth[start - 1]) > tear:
        x, dx = (end, 1) if depth[end] < depth[start - 1] else (start - 1, -1)
        _fade(color, depth, y, x, dx, tear, peak)


@helper
def fade_row_ghosts(color: Planes, depth: Array, y: int, tear: Real, peak: Real) -> None:
    """`depth` is that of row `y`, and EMPTY in its holes."""
    end = 0
    while end < len(depth):
        start, end = next_gap(depth, end)
        fade_beside(color, depth, y, start, end, tear, peak)


@kernel
def fade_ghosts(color: Planes, depth: Depth, tear: Real, peak: Real) -> None:
    for y in range(len(depth)):
        fade_row_ghosts(color, depth[y], y, tear, peak)
