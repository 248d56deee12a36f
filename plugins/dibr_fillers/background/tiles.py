"""Holes cut into tiles, each described by samples of the background around it."""

from typing import NamedTuple

import numpy as np

from dibr_engine import Array, Real, helper, kernel
from dibr_fillers.background.rays import ZERO, Canvas, color_at, on_surface
from dibr_fillers.spans import Spans

TILE = 12
# The samples are the first background pixels on a sunflower's spiral, which is densest at its centre. If there are
# only half enough, they are repeated.
SAMPLES, RADIUS, SEEDS = 32, 16, 192
_SPIRAL = np.linspace(2, RADIUS, SEEDS) * np.exp(1j * np.pi * (3 - 5**0.5) * np.arange(SEEDS))
SPIRAL = np.rint([_SPIRAL.imag, _SPIRAL.real]).astype(np.int32)
# A smooth guess errs by about the variance around it. A tile is worth a search if that, over all its holes, amounts
# to more than this share of the peak on every pixel.
_VISIBLE = 0.02
FEWEST = TILE  # Hole pixels. A crack is bridged well enough without texture.
MOST = 256  # Tiles in a view, the worst first. It bounds the time.


class Tiles(NamedTuple):
    """The N tiles that are worth a search."""

    grid: Array  # Each tile's number, or -1. It has a margin of one tile.
    centers: Array  # (N, 2): y and x in the middle of its holes.
    depths: Array  # (N,): the mean of its holes.
    samples: Array  # (N, SAMPLES): indices into a flattened plane.
    variances: Array  # (N,): of the samples, summed over the channels.

    @classmethod
    def of(cls, canvas: Canvas, spans: Spans) -> "Tiles":
        rows, columns = (side // TILE + 3 for side in canvas.holes.shape)
        sums = np.zeros((rows * columns, 4), np.float32)
        _sum_holes(canvas.depth, spans.y, spans.ends, sums.reshape(rows, columns, 4))
        cells = np.flatnonzero(sums[:, 0] >= FEWEST)
        areas, means = sums[cells, 0], sums[cells, 1:] / sums[cells, :1]
        centers, depths = np.rint(means[:, :2]).astype(np.int32), means[:, 2].copy()
        samples, variances = np.empty((len(cells), SAMPLES), np.uint32), np.empty(len(cells), np.float32)
        errors = np.empty_like(variances)
        _describe(canvas, centers, depths, areas, samples, variances, errors)
        worst = np.argsort(-errors, kind="stable")[:MOST]
        kept = np.sort(worst[errors[worst] > least_error(canvas.peak)])
        grid = np.full((rows, columns), -1, np.int32)
        grid.flat[cells[kept]] = np.arange(len(kept))
        return cls(grid, centers[kept], depths[kept], samples[kept], variances[kept])


def least_error(peak: Real) -> Real:
    return np.float32((_VISIBLE * peak) ** 2)


@helper
def smooth_error(variance: Real, area: Real) -> Real:
    return variance * area / np.float32(3 * TILE**2)


@kernel
def _sum_holes(depth: Array, rows: Array, ends: Array, sums: Array) -> None:
    """For each tile: the number of its holes, and the sums of their y, x and depth."""
    for i in range(len(rows)):
        y, x = rows[i], ends[i, 0] + 1
        while x < ends[i, 1]:
            stop, total = min((x // TILE + 1) * TILE, ends[i, 1]), ZERO
            for each in range(x, stop):
                total += depth[y, each]
            tile, count = sums[y // TILE + 1, x // TILE + 1], stop - x
            tile[0] += count
            tile[1] += count * y
            tile[2] += count * (x + stop - 1) // 2
            tile[3] += total
            x = stop


@helper
def take_samples(canvas: Canvas, y: int, x: int, depth: Real, samples: Array) -> Real:
    """Returns their variance, or 0 if there are too few."""
    count, first, second, third, squares = 0, ZERO, ZERO, ZERO, ZERO
    for seed in range(SEEDS):
        row, column = y + SPIRAL[0, seed], x + SPIRAL[1, seed]
        if on_surface(canvas, np.float32(column), np.float32(row), depth):
            samples[count] = row * canvas.holes.shape[1] + column
            a, b, c = color_at(canvas.color, np.float32(column), np.float32(row))
            first, second, third, squares = first + a, second + b, third + c, squares + a * a + b * b + c * c
            count += 1
            if count == SAMPLES:
                break
    if count < SAMPLES // 2:
        return ZERO
    for i in range(count, SAMPLES):
        samples[i] = samples[i - count]
    return (squares - (first * first + second * second + third * third) / np.float32(count)) / np.float32(count)


@kernel
def _describe(
    canvas: Canvas, centers: Array, depths: Array, areas: Array, samples: Array, variances: Array, errors: Array
) -> None:
    for i in range(len(centers)):
        variances[i] = take_samples(canvas, centers[i, 0], centers[i, 1], depths[i], samples[i])
        errors[i] = smooth_error(variances[i], areas[i])
