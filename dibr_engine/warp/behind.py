"""What the sources show just past a silhouette: background that the target may not see at all."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dibr_engine.arrays import Array, Depth, Planes, Real
from dibr_engine.camera import Camera
from dibr_engine.compiled import helper, kernel
from dibr_engine.view import View
from dibr_engine.warp.blend import AGREE_PIXELS, proximity
from dibr_engine.warp.geometry import EMPTY, HALF, ONE, ZERO, Baseline, Projection, clamp, project, real

# Pixels from a silhouette to the first ones that are clear of its mixed rim, inward and outward.
CLEAR = np.float32(1.5)


def look_behind(view: View, sources: Sequence[View], edges: Array, pixel: float) -> tuple[Array, Array]:
    """The colour and depth that lie beside silhouettes of `view` in the `sources`.

    `edges` is (N, 4) float32: x and y of a known pixel of `view`, and a unit vector that points out of its surface.
    `pixel` is the inverse depth of one pixel of parallax. Returns (N, 4) float32, three colour channels and the
    inverse depth, and (N,) bool, which is false where no source sees the pixel.
    """
    sums, total = np.zeros((len(edges), 4), np.float32), np.zeros(len(edges), np.float32)
    places = np.empty((len(edges), 6), np.float32)
    for source, weight in zip(sources, proximity(sources, view.camera) if sources else (), strict=True):
        baseline = Baseline.between(source.camera, view.camera)
        if baseline.curved:
            _follow_rays(edges, view.inverse_depth, view.camera, source.camera, places)
        else:
            _follow(edges, view.inverse_depth, baseline.backward, places)
        color, tolerance = source.space.convert(source.color, view.space), AGREE_PIXELS * np.float32(pixel)
        _look(places, color, source.inverse_depth, tolerance, weight, sums, total)
    sums /= np.maximum(total, np.float32(1e-30))[:, None]
    return sums, total > 0


@helper
def nearest_pixel(x: Real, y: Real, depth: Depth) -> tuple[Real, Real]:
    """The (row, column) in `depth` that is closest to a position."""
    height, width = depth.shape
    return np.uint32(clamp(y + HALF, ZERO, real(height - 1))), np.uint32(clamp(x + HALF, ZERO, real(width - 1)))


@helper
def follow(depth: Depth, backward: Projection, x: Real, y: Real, dx: Real, dy: Real) -> tuple[Real, ...]:
    """In the source: x, y and depth just inside an edge, and x and y just outside it. Last, the view's own depth."""
    front, dx, dy = depth[nearest_pixel(x, y, depth)], dx * CLEAR, dy * CLEAR
    inner, outer = project(backward, x - dx, y - dy, front), project(backward, x + dx, y + dy, front)
    return inner[0], inner[1], inner[2], outer[0], outer[1], front


@kernel
def _follow(edges: Array, depth: Depth, backward: Projection, places: Array) -> None:
    for i in range(len(edges)):
        place = follow(depth, backward, edges[i, 0], edges[i, 1], edges[i, 2], edges[i, 3])
        places[i, 0], places[i, 1], places[i, 2], places[i, 3], places[i, 4], places[i, 5] = place


def _follow_rays(edges: Array, depth: Depth, camera: Camera, source: Camera, places: Array) -> None:
    """The same through any lenses."""
    x, y = np.rint(edges[:, :2]).astype(int).clip(0, np.subtract(camera.size, 1)).T
    front, motion = depth[y, x], source.seen_from(camera)
    rays = camera.rays(edges[:, :2] + np.multiply.outer((-CLEAR, CLEAR), edges[:, 2:]))
    (inner, outer), (distance, _) = source.pixels(rays @ motion[:, :3].T + np.outer(front, motion[:, 3]))
    expected = np.divide(front, distance, out=np.full(len(front), EMPTY), where=distance > 0)
    places[:] = np.column_stack([inner, expected, outer, front])


@helper
def look(color: Planes, depth: Depth, place: Any, tolerance: Real) -> tuple[Real, ...]:
    """The colour and depth just outside an edge, and a 1, or all 0 if this source does not see the edge."""
    expected, x, y, front = place[2], place[3], place[4], place[5]
    inside = -ONE < x < real(depth.shape[1]) and -ONE < y < real(depth.shape[0])
    if not inside or abs(depth[nearest_pixel(place[0], place[1], depth)] - expected) > tolerance:
        return ZERO, ZERO, ZERO, ZERO, ZERO
    row, column = nearest_pixel(x, y, depth)
    a, b, c = np.float32(color[0, row, column]), np.float32(color[1, row, column]), np.float32(color[2, row, column])
    # In the target's terms: scaled as the foreground's depth is between the two cameras.
    return a, b, c, depth[row, column] * (front / expected if expected != ZERO else ONE), ONE


@kernel
def _look(places: Array, color: Planes, depth: Depth, tolerance: Real, weight: Real, sums: Array, total: Array) -> None:
    for i in range(len(places)):
        found = look(color, depth, places[i], tolerance)
        for k in range(4):
            sums[i, k] += weight * found[k]
        total[i] += weight * found[4]
