"""The warp between any two pinhole cameras."""

import numpy as np

from dibr_engine.arrays import Array, Depth, Planes, Real
from dibr_engine.compiled import helper, kernel
from dibr_engine.warp.geometry import EMPTY, HALF, ONE, ZERO, Projection, clamp, project, real
from dibr_engine.warp.lanes import BATCH
from dibr_engine.warp.sampling import (
    PAD,
    TAPS,
    Four,
    cubic_weights,
    gather_taps,
    gathered,
    locate,
    pack_row,
    to_code,
    weigh,
)
from dibr_engine.warp.surface import OVERLAP, covered, edge_depth, grow_row

# The fields of a batch of cells.
LEFT, TOP, COLUMNS, ROWS, START, SLOPE_X, SLOPE_Y, END = (BATCH * field for field in range(8))
Cell = tuple[Real, ...]  # Those fields.
Pair = tuple[Real, Real]
Point = tuple[Real, Real, Real]  # x, y and inverse depth.


@kernel
def warp_depth(depth: Depth, forward: Projection, grow: Real, tear: Real, nearest: Depth) -> None:
    """Draw the source's surface into the target's z-buffer `nearest`."""
    height, width = depth.shape
    above, row, below = (
        np.empty(width + 2, np.float32),
        np.empty(width + 2, np.float32),
        np.empty(width + 2, np.float32),
    )
    cells = np.empty(END, np.float32)
    limits = real(nearest.shape[1]), real(nearest.shape[0])
    for y in range(-2, height):
        above, row, below = row, below, above
        grow_row(depth, min(max(y + 1, 0), height - 1), grow, below)
        for x in range(0, width if y >= 0 else 0, BATCH):
            count = min(BATCH, width - x)
            _place_cells(above[x:], row[x:], below[x:], x, y, count, forward, tear, limits, cells)
            draw_cells(cells, count, nearest)


@helper
def cell_extent(center: Real, left: Real, right: Real, above: Real, below: Real) -> tuple[Real, Real]:
    """The range of one target coordinate over a cell, from its values at the centre and the edges' midpoints.

    The boxes of four joined cells all share a point, so no crack opens however the surface is stretched.
    """
    return (
        min(min(left, right), center) + min(min(above, below), center) - center,
        max(max(left, right), center) + max(max(above, below), center) - center,
    )


@helper
def _place_cells(
    above: Array,
    row: Array,
    below: Array,
    x0: int,
    y0: int,
    count: int,
    m: Projection,
    tear: Real,
    limits: Pair,
    cells: Array,
) -> None:
    for i in range(min(count, BATCH)):
        beside = row[i], row[i + 2], above[i + 1], below[i + 1]
        store_cell(cell_at(m, real(x0 + i), real(y0), row[i + 1], beside, tear, limits), cells, i)


@helper
def cell_at(m: Projection, x: Real, y: Real, depth: Real, beside: Four, tear: Real, limits: Pair) -> Cell:
    """Of a source pixel. `beside` has the depths to its left, to its right, above and below it."""
    left = project(m, x - HALF, y, edge_depth(depth, beside[0], tear))
    right = project(m, x + HALF, y, edge_depth(depth, beside[1], tear))
    top = project(m, x, y - HALF, edge_depth(depth, beside[2], tear))
    bottom = project(m, x, y + HALF, edge_depth(depth, beside[3], tear))
    return cell_between(project(m, x, y, depth), left, right, top, bottom, depth, limits)


@helper
def cell_between(
    center: Point, west: Point, east: Point, north: Point, south: Point, depth: Real, limits: Pair
) -> Cell:
    """The box of target pixels that a cell covers, and its depth there as a plane, from its edges' midpoints."""
    (cx, cy, cz), (lx, ly, lz), (rx, ry, rz), (ax, ay, az), (bx, by, bz) = center, west, east, north, south
    low, high = cell_extent(cx, lx, rx, ax, bx)
    left, right = covered(low, high, limits[0])
    low, high = cell_extent(cy, ly, ry, ay, by)
    top, bottom = covered(low, high, limits[1])
    area = (rx - lx) * (by - ay) - (ry - ly) * (bx - ax)
    scale = ONE / area if abs(area) > OVERLAP else ZERO
    slope_x = ((rz - lz) * (by - ay) - (bz - az) * (ry - ly)) * scale
    slope_y = ((bz - az) * (rx - lx) - (rz - lz) * (bx - ax)) * scale
    # A cell seen edge-on has a steep plane, which would reach far in front of it at the corners of its box.
    rise = abs(slope_x) * max(cx - left, right - ONE - cx) + abs(slope_y) * max(cy - top, bottom - ONE - cy)
    scale = clamp((abs(rz - lz) + abs(bz - az)) / max(rise, -ONE / EMPTY), ZERO, ONE)
    slope_x, slope_y = slope_x * scale, slope_y * scale
    visible = (left < right) & (top < bottom) & (min(min(min(lz, rz), min(az, bz)), depth) > EMPTY)
    columns, rows = right - left if visible else ONE, bottom - top if visible else ONE
    start = cz + slope_x * (left - cx) + slope_y * (top - cy) if visible else EMPTY
    return min(left, limits[0] - ONE), min(top, limits[1] - ONE), columns, rows, start, slope_x, slope_y


@helper
def store_cell(cell: Cell, cells: Array, i: int) -> None:
    cells[LEFT + i], cells[TOP + i], cells[COLUMNS + i], cells[ROWS + i] = cell[:4]
    cells[START + i], cells[SLOPE_X + i], cells[SLOPE_Y + i] = cell[4:]


@helper
def draw_cells(cells: Array, count: int, nearest: Depth) -> None:
    for i in range(count):
        left, top = np.uint32(cells[LEFT + i]), np.uint32(cells[TOP + i])
        start, columns, rows = cells[START + i], cells[COLUMNS + i], cells[ROWS + i]
        if columns * rows == ONE:
            nearest[top, left] = max(nearest[top, left], start)
            continue
        dy = ZERO
        while dy < rows:
            dx = ZERO
            while dx < columns:
                at = top + np.uint32(dy), left + np.uint32(dx)
                nearest[at] = max(nearest[at], start + cells[SLOPE_X + i] * dx + cells[SLOPE_Y + i] * dy)
                dx += ONE
            dy += ONE


@helper
def looked_up(backward: Projection, x: int, y: int, depth: Real, columns: int, rows: int) -> Four:
    """For a target pixel: its first tap's column and row in the padded source, and its fractions across and down."""
    sx, sy, _ = project(backward, real(x), real(y), depth if depth > EMPTY else ZERO)
    (column, across), (row, down) = locate(sx, real(columns - 1)), locate(sy, real(rows - 1))
    return column, row, across, down


@kernel
def fetch_color(color: Planes, nearest: Depth, backward: Projection, peak: Real, room: Array, out: Planes) -> None:
    """Look up each target pixel in the source. `room` is for its packed rows, and PAD more at each end."""
    (height, width), (_, rows, columns), stride = nearest.shape, color.shape, room.shape[1]
    pack_picture(color, room)
    first, across, down = np.empty(width, np.uint32), np.empty(width, np.float32), np.empty(width, np.float32)
    taps = np.empty(TAPS * TAPS * BATCH, room.dtype)
    for y in range(height):
        seen = nearest[y]
        for x in range(width):
            column, row, across[x], down[x] = looked_up(backward, x, y, seen[x], columns, rows)
            first[x] = row * stride + column
        interpolate_row(room, first, across, down, peak, taps, out, y)


@helper
def pack_picture(color: Planes, room: Array) -> None:
    for y in range(len(room)):
        pack_row(color, min(max(y - PAD, 0), color.shape[1] - 1), room[y])


@kernel
def interpolate_row(
    room: Array, first: Array, across: Array, down: Array, peak: Real, taps: Array, out: Planes, y: int
) -> None:
    """Sample a packed picture at the indices of the `first` taps, and their fractions."""
    words = room.reshape(-1)
    for x in range(0, first.size, BATCH):
        gather_taps(words, first[x : x + BATCH], TAPS, room.shape[1], taps)
        _interpolate(taps, across[x:], down[x:], peak, out[0, y][x:], out[1, y][x:], out[2, y][x:])


@helper
def bicubic(words: tuple[Four, ...], across: Real, down: Real, channel: int, like: Array) -> Real:
    """One channel's value among four rows of four packed pixels."""
    h, v = cubic_weights(across), cubic_weights(down)
    upper = v[0] * weigh(words[0], h, channel, like) + v[1] * weigh(words[1], h, channel, like)
    return upper + v[2] * weigh(words[2], h, channel, like) + v[3] * weigh(words[3], h, channel, like)


@helper
def _interpolate(taps: Array, across: Array, down: Array, peak: Real, a: Array, b: Array, c: Array) -> None:
    for i in range(min(a.size, BATCH)):
        words = gathered(taps, 0, i), gathered(taps, 1, i), gathered(taps, 2, i), gathered(taps, 3, i)
        u, v = across[i], down[i]
        values = bicubic(words, u, v, 0, a), bicubic(words, u, v, 1, a), bicubic(words, u, v, 2, a)
        a[i], b[i], c[i] = to_code(values[0], peak), to_code(values[1], peak), to_code(values[2], peak)
