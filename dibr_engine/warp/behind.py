"""What the sources show just past a silhouette: background that the target may not see at all."""

from collections.abc import Sequence

import numpy as np

from dibr_engine.arrays import Array, Depth, Planes, Real
from dibr_engine.compiled import helper, kernel
from dibr_engine.view import View
from dibr_engine.warp.blend import AGREE_PIXELS, proximity
from dibr_engine.warp.geometry import HALF, ONE, ZERO, Baseline, Projection, clamp, project, real

# Pixels from a silhouette to the first ones that are clear of its mixed rim, inward and outward.
CLEAR = np.float32(1.5)


def look_behind(view: View, sources: Sequence[View], edges: Array, pixel: float) -> tuple[Array, Array]:
    """The colour and depth that lie beside silhouettes of `view` in the `sources`.

    `edges` is (N, 4) float32: x and y of a known pixel of `view`, and a unit vector that points out of its surface.
    `pixel` is the inverse depth of one pixel of parallax. Returns (N, 4) float32, three colour channels and the
    inverse depth, and (N,) bool, which is false where no source sees the pixel.
    """
    sums, total = np.zeros((len(edges), 4), np.float32), np.zeros(len(edges), np.float32)
    for source, weight in zip(sources, proximity(sources, view.camera) if sources else (), strict=True):
        backward = Baseline.between(source.camera, view.camera).backward
        color, tolerance = source.space.convert(source.color, view.space), AGREE_PIXELS * np.float32(pixel)
        _look(edges, view.inverse_depth, color, source.inverse_depth, backward, tolerance, weight, sums, total)
    sums /= np.maximum(total, np.float32(1e-30))[:, None]
    return sums, total > 0


@helper
def nearest_pixel(x: Real, y: Real, depth: Depth) -> tuple[Real, Real]:
    """The (row, column) in `depth` that is closest to a position."""
    height, width = depth.shape
    return np.uint32(clamp(y + HALF, ZERO, real(height - 1))), np.uint32(clamp(x + HALF, ZERO, real(width - 1)))


@kernel
def _look(
    edges: Array,
    depth: Depth,
    source_color: Planes,
    source_depth: Depth,
    backward: Projection,
    tolerance: Real,
    weight: Real,
    sums: Array,
    total: Array,
) -> None:
    height, width = source_depth.shape
    for i in range(len(edges)):
        x, y, dx, dy = edges[i, 0], edges[i, 1], edges[i, 2] * CLEAR, edges[i, 3] * CLEAR
        front = depth[nearest_pixel(x, y, depth)]
        sx, sy, expected = project(backward, x - dx, y - dy, front)
        if abs(source_depth[nearest_pixel(sx, sy, source_depth)] - expected) > tolerance:
            continue
        sx, sy, _ = project(backward, x + dx, y + dy, front)
        if not (-ONE < sx < real(width) and -ONE < sy < real(height)):
            continue
        row, column = nearest_pixel(sx, sy, source_depth)
        for channel in range(3):
            sums[i, channel] += weight * np.float32(source_color[channel, row, column])
        # In the target's terms: scaled as the foreground's depth is between the two cameras.
        sums[i, 3] += weight * source_depth[row, column] * (front / expected if expected != ZERO else ONE)
        total[i] += weight
