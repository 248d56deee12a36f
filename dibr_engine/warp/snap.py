"""Estimated depth that floats between two surfaces is put on one of them.

A pixel looks in eight directions for measured depth. Each surface that it meets allows the depths between its own and
the one that its slope would reach. An estimate that none allows moves to the closest depth that one does.
Neighbours meet different surfaces, which would leave streaks, so those with like estimates then take their median.
"""

import cv2
import numpy as np

from dibr_engine.arrays import Array, Depth, Mask, Real
from dibr_engine.compiled import helper, kernel

TOLERANCE = 0.005  # Of the range of measured depth. Anything closer to a surface lies on it.
LONGEST_BASE = 8  # A slope is measured over two steps of up to this many pixels.
NOWHERE = 1 << 30
SPACINGS = (3, 7, 2, 1, 1)  # Of the 3x3 neighbours in each round of medians.
ALIKE = 4  # Tolerances between two estimates.


def snap_to_surfaces(depth: Depth, invented: Mask, measured: Depth, unknown: Mask, rows: Array, columns: Array) -> None:
    """Change the `invented` pixels of `depth`. Its pixel (y, x) lies in (rows[y], columns[x]) of `measured`."""
    y, x = np.nonzero(invented)
    estimates, cells = depth[y, x], np.stack([rows[y], columns[x]], axis=1)
    tolerance = np.float32(TOLERANCE * np.ptp(measured[~unknown]))
    moves, distances = np.full(len(y), np.float32(NOWHERE) ** 2), np.empty(unknown.shape, np.int32)
    for dy, dx in np.ndindex(3, 3):
        _distances(unknown, dy - 1, dx - 1, distances)
        _shorten_moves(measured, unknown, distances, dy - 1, dx - 1, tolerance, cells, estimates, moves)
    floating = (np.abs(moves) > tolerance) & (moves < np.float32(NOWHERE) ** 2)
    before, moved = depth.copy(), np.zeros(depth.shape, np.uint8)
    depth[y[floating], x[floating]] += moves[floating]
    moved[y[floating], x[floating]] = 1
    close = np.argwhere(invented & (cv2.dilate(moved, np.ones((5, 5), np.uint8)) > 0))
    for spacing in SPACINGS:
        depth[*close.T] = _medians(depth, before, invented, close, spacing, ALIKE * tolerance)


@kernel
def _medians(depth: Depth, estimates: Depth, invented: Mask, pixels: Array, spacing: int, alike: Real) -> Array:
    out, ordered = np.empty(len(pixels), np.float32), np.empty(9, np.float32)
    for i in range(len(pixels)):
        y, x, count = pixels[i, 0], pixels[i, 1], 0
        for row in range(y - spacing, y + spacing + 1, spacing):
            for column in range(x - spacing, x + spacing + 1, spacing):
                inside = _inside(invented, row, column) and invented[row, column]
                if inside and abs(estimates[row, column] - estimates[y, x]) <= alike:
                    place, count = count, count + 1
                    while place and ordered[place - 1] > depth[row, column]:
                        ordered[place], place = ordered[place - 1], place - 1
                    ordered[place] = depth[row, column]
        # Of two middle values, a pixel keeps its own if that is one.
        out[i] = min(max(depth[y, x], ordered[(count - 1) // 2]), ordered[count // 2])
    return out


@helper
def _inside(mask: Mask, y: int, x: int) -> bool:
    return 0 <= y < mask.shape[0] and 0 <= x < mask.shape[1]


@kernel
def _distances(unknown: Mask, dy: int, dx: int, out: Array) -> None:
    """The steps from each pixel to the next measured one in a direction, or NOWHERE. With no direction, to itself."""
    height, width = unknown.shape
    for i in range(height):
        y = height - 1 - i if dy > 0 else i
        for j in range(width):
            x = width - 1 - j if dx > 0 else j
            if not (dy or dx):
                out[y, x] = NOWHERE * unknown[y, x]
            elif _inside(unknown, y + dy, x + dx):
                out[y, x] = min(out[y + dy, x + dx] + 1, NOWHERE) if unknown[y + dy, x + dx] else 1
            else:
                out[y, x] = NOWHERE


@helper
def _slope(measured: Depth, unknown: Mask, y: int, x: int, dy: int, dx: int, tolerance: Real) -> Real:
    """How much the surface at a pixel falls with each step in a direction: 0 unless three points of it lie in line."""
    base = LONGEST_BASE
    while base:
        near, far = (y + base * dy, x + base * dx), (y + 2 * base * dy, x + 2 * base * dx)
        if _inside(unknown, far[0], far[1]) and not (unknown[near] or unknown[far]):
            first, second = measured[y, x] - measured[near], measured[near] - measured[far]
            if abs(first - second) <= tolerance:
                return (first + second) / (2 * base)
        base //= 2
    return 0.0


@kernel
def _shorten_moves(
    measured: Depth,
    unknown: Mask,
    distances: Array,
    dy: int,
    dx: int,
    tolerance: Real,
    cells: Array,
    estimates: Array,
    moves: Array,
) -> None:
    for i in range(len(cells)):
        steps = distances[cells[i, 0], cells[i, 1]]
        if steps < NOWHERE and abs(moves[i]) > tolerance:
            y, x = cells[i, 0] + steps * dy, cells[i, 1] + steps * dx
            own = measured[y, x]
            reached = own + steps * _slope(measured, unknown, y, x, dy, dx, tolerance)
            move = min(max(estimates[i], min(own, reached)), max(own, reached)) - estimates[i]
            moves[i] = move if abs(move) < abs(moves[i]) else moves[i]
