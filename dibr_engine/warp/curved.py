"""The warp where either camera is no pinhole. Each pixel's ray comes from a table, and goes through the other lens."""

from typing import NamedTuple

import numpy as np

from dibr_engine.arrays import Array, Depth, Planes, Real
from dibr_engine.camera import Camera
from dibr_engine.compiled import helper, kernel
from dibr_engine.lens import EQUIRECTANGULAR, FISHEYE, PERSPECTIVE, Optics, place
from dibr_engine.warp.general import END, cell_between, draw_cells, interpolate_row, pack_picture, store_cell
from dibr_engine.warp.geometry import EMPTY, HALF, NEAR_CLIP, ONE, ZERO, Projection, real
from dibr_engine.warp.lanes import BATCH
from dibr_engine.warp.sampling import PAD, TAPS, locate
from dibr_engine.warp.surface import edge_depth, grow_row

# A batch of cells is passed over if all their centres miss the target by this share of its size.
MARGIN = np.float32(0.25)
POINT = 3 * BATCH  # A point of each cell takes a run of x, one of y and one of depth.


class Passage(NamedTuple):
    """From one camera's rays to another's pixels."""

    motion: Projection  # [R t]
    optics: Optics
    intrinsics: tuple[Real, ...]  # Their first two rows.
    period: Real  # The pixels of a full turn in a panorama, and otherwise 0.

    @classmethod
    def between(cls, start: Camera, end: Camera) -> "Passage":
        period = 2 * np.pi * end.intrinsics[0, 0] * (end.lens.model == "equirectangular")
        motion, intrinsics = (
            tuple(each.astype(np.float32).flat) for each in (end.seen_from(start), end.intrinsics[:2])
        )
        return cls(motion, end.lens.optics, intrinsics, np.float32(abs(period)))


@helper
def _see_as(
    model: int, rays: Array, at: tuple[int, ...], row: Array, beside: Array, tear: Real, way: Passage, out: Array
) -> None:
    y, x, dy, dx, count = at
    m, k, optics = way.motion, way.intrinsics, way.optics
    xs, ys, zs = rays[0, y, x:], rays[1, y, x:], rays[2, y, x:]
    next_xs, next_ys, next_zs = rays[0, y + dy, x + dx :], rays[1, y + dy, x + dx :], rays[2, y + dy, x + dx :]
    for i in range(min(count, BATCH)):
        a, b, c = (xs[i] + next_xs[i]) * HALF, (ys[i] + next_ys[i]) * HALF, (zs[i] + next_zs[i]) * HALF
        known = (row[i] > EMPTY) & (abs(xs[i]) + abs(ys[i]) + abs(zs[i]) > ZERO)
        depth = edge_depth(row[i], beside[i], tear) if known else ZERO
        u, v, distance = place(
            model,
            optics,
            m[0] * a + m[1] * b + m[2] * c + m[3] * depth,
            m[4] * a + m[5] * b + m[6] * c + m[7] * depth,
            m[8] * a + m[9] * b + m[10] * c + m[11] * depth,
        )
        out[i], out[BATCH + i] = k[0] * u + k[1] * v + k[2], k[3] * u + k[4] * v + k[5]
        out[2 * BATCH + i] = depth / max(distance, NEAR_CLIP) if known & (distance > NEAR_CLIP) else EMPTY


@kernel
def _see(rays: Array, at: tuple[int, ...], row: Array, beside: Array, tear: Real, way: Passage, out: Array) -> None:
    """Project the points half way from a run of pixels to their neighbours. `at` is y, x, dy, dx and their number."""
    if way.optics.model == EQUIRECTANGULAR:
        _see_as(EQUIRECTANGULAR, rays, at, row, beside, tear, way, out)
    elif way.optics.model == FISHEYE:
        _see_as(FISHEYE, rays, at, row, beside, tear, way, out)
    else:
        _see_as(PERSPECTIVE, rays, at, row, beside, tear, way, out)


@helper
def _may_show(points: Array, count: int, limits: tuple[Real, Real]) -> bool:
    found = False
    for i in range(min(count, BATCH)):
        off = max(abs(points[i] / limits[0] - HALF), abs(points[BATCH + i] / limits[1] - HALF))
        found |= (off < HALF + MARGIN) & (points[2 * BATCH + i] > EMPTY)
    return found


@helper
def _point(points: Array, i: int, near: Real, period: Real, shift: Real) -> tuple[Real, Real, Real]:
    """In a panorama, on the same side of the seam as `near`."""
    x = points[i] - period * np.floor((points[i] - near) / max(period, ONE) + HALF)
    return x + shift, points[BATCH + i], points[2 * BATCH + i]


@kernel
def _place_cells(points: Array, count: int, period: Real, shift: Real, limits: tuple[Real, Real], cells: Array) -> None:
    for i in range(min(count, BATCH)):
        near = points[i]
        left, right = _point(points, POINT + i, near, period, shift), _point(points, 2 * POINT + i, near, period, shift)
        above = _point(points, 3 * POINT + i, near, period, shift)
        below = _point(points, 4 * POINT + i, near, period, shift)
        center = _point(points, i, near, period, shift)
        store_cell(cell_between(center, left, right, above, below, center[2], limits), cells, i)


@helper
def _overhang(points: Array, count: int, period: Real) -> bool:
    """Whether a cell lies across a panorama's seam."""
    found = False
    for side in range(1, 5):
        for i in range(min(count, BATCH)):
            found |= abs(points[side * POINT + i] - points[i]) > HALF * period
    return found


@kernel
def warp_curved(depth: Depth, rays: Array, wraps: bool, way: Passage, grow: Real, tear: Real, nearest: Depth) -> None:
    """Draw the source's surface into the target's z-buffer `nearest`. With `wraps`, the source's sides are joined."""
    (height, width), period = depth.shape, way.period
    rows, points, cells = (
        np.empty((3, width + 2), np.float32),
        np.empty(5 * POINT, np.float32),
        np.empty(END, np.float32),
    )
    above, row, below, limits = rows[0], rows[1], rows[2], (real(nearest.shape[1]), real(nearest.shape[0]))
    for y in range(-2, height):
        above, row, below = row, below, above
        grow_row(depth, min(max(y + 1, 0), height - 1), grow, below)
        if wraps:
            below[0], below[width + 1] = below[width], below[1]
        for x in range(1, width + 1 if y >= 0 else 0, BATCH):
            count, here = min(BATCH, width + 1 - x), row[x:]
            _see(rays, (y + 1, x, 0, 0, count), here, here, tear, way, points)
            if not _may_show(points, count, limits):
                continue
            _see(rays, (y + 1, x, 0, -1, count), here, row[x - 1 :], tear, way, points[POINT:])
            _see(rays, (y + 1, x, 0, 1, count), here, row[x + 1 :], tear, way, points[2 * POINT :])
            _see(rays, (y + 1, x, -1, 0, count), here, above[x:], tear, way, points[3 * POINT :])
            _see(rays, (y + 1, x, 1, 0, count), here, below[x:], tear, way, points[4 * POINT :])
            turns = int(period > ZERO and _overhang(points, count, period))
            for turn in range(-turns, turns + 1):
                _place_cells(points, count, period, real(turn) * period, limits, cells)
                draw_cells(cells, count, nearest)


@kernel
def fetch_curved(
    color: Planes, wraps: bool, nearest: Depth, rays: Array, way: Passage, peak: Real, room: Array, out: Planes
) -> None:
    """Look up each target pixel in the source. The `rays` are the target's."""
    (height, width), (_, rows, columns), points = nearest.shape, color.shape, np.empty(POINT, np.float32)
    pack_picture(color, room)
    if wraps:
        room[:, :PAD], room[:, columns + PAD :] = room[:, columns : columns + PAD], room[:, PAD : 2 * PAD]
    first, across, down = np.empty(width, np.uint32), np.empty(width, np.float32), np.empty(width, np.float32)
    taps, extra = np.empty(TAPS * TAPS * BATCH, room.dtype), int(wraps)  # So many more columns at each side.
    for y in range(height):
        for x in range(0, width, BATCH):
            count, seen = min(BATCH, width - x), nearest[y, x:]
            _see(rays, (y + 1, x + 1, 0, 0, count), seen, seen, ZERO, way, points)
            starts, lefts, ups = first[x:], across[x:], down[x:]
            for i in range(count):
                column, lefts[i] = locate(points[i] + real(extra), real(columns - 1) + real(extra) * (ONE + HALF))
                line, ups[i] = locate(points[BATCH + i], real(rows - 1))
                starts[i] = line * room.shape[1] + column - extra
        interpolate_row(room, first, across, down, peak, taps, out, y)
