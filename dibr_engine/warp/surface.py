"""A depth map read as a surface: each pixel is a small cell that is joined to its neighbours except at depth steps."""

import numpy as np

from dibr_engine.arrays import Array, Depth, Real
from dibr_engine.compiled import helper
from dibr_engine.warp.geometry import EMPTY, HALF, ZERO, clamp

# Depth steps are measured by how many pixels their two sides slide past each other on the way to the target.
GROW_PIXELS = 0.75  # The foreground grows at a larger step.
TEAR_PIXELS = 2.0  # A larger step is a silhouette. Up to it, the surface stretches: to three times its width.
# Cells overlap by this many pixels, so that float32 rounding opens no crack between them.
OVERLAP = np.float32(1 / 128)


@helper
def grown(depth: Real, left: Real, right: Real, above: Real, below: Real, step: Real) -> Real:
    """The depth of a pixel after the foreground has grown by one pixel.

    The pixel just outside a silhouette holds some of the foreground's colour. Left behind, it is a halo.
    """
    nearest = max(max(left, right), max(above, below))
    return nearest if nearest - depth > step and depth > EMPTY else depth


@helper
def grow_row(depth: Depth, y: int, step: Real, out: Array) -> None:
    """Write row `y` with its foreground grown to `out`, which repeats one more pixel at each end."""
    height, width = depth.shape
    above, row, below = depth[max(y - 1, 0)], depth[y], depth[min(y + 1, height - 1)]
    for x in range(width - 2):
        out[x + 2] = grown(row[x + 1], row[x], row[x + 2], above[x + 1], below[x + 1], step)
    for x in (0, width - 1):
        out[x + 1] = grown(row[x], row[max(x - 1, 0)], row[min(x + 1, width - 1)], above[x], below[x], step)
    out[0], out[width + 1] = out[1], out[width]


@helper
def edge_depth(depth: Real, neighbor: Real, tear: Real) -> Real:
    """The depth at a cell's edge: half way to the neighbour's, unless the surface tears there."""
    return (depth + neighbor) * HALF if abs(neighbor - depth) <= tear else depth


@helper
def covered(low: Real, high: Real, limit: Real) -> tuple[Real, Real]:
    """The half-open range of pixel centres from `low` to `high`, within 0 to `limit`."""
    return np.ceil(clamp(low - OVERLAP - OVERLAP, ZERO, limit)), np.ceil(clamp(high - OVERLAP, ZERO, limit))
