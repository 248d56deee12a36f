"""Colorization by optimisation (Levin, Lischinski and Weiss 2004), of depth.

Each unknown value is the weighted mean of its eight neighbours, and a neighbour weighs more the closer its intensity.
"""

from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np

from dibr_engine import Array, Context, FillerSpec, Mask, Share, View, helper, hookimpl, kernel

# The authors' affinities: a Gaussian whose variance is this share of the window's own, widened until the most alike
# neighbour weighs at least BEST_WEIGHT, and never below LEAST_VARIANCE, for intensities from 0 to 1.
VARIANCE_SHARE, BEST_WEIGHT, LEAST_VARIANCE = 0.6, 0.01, 2e-6
LEAST_WEIGHT = 1e-8  # Keeps an island of one shade from making the system singular.
# Factorising grows faster than the unknowns do. Past this many, the picture is solved in tiles with margins.
MOST_UNKNOWNS, TILE, MARGIN = 250_000, 256, 32


class Colorization:
    def fill(self, view: View, context: Context) -> View:
        if view.depth_holes.all():
            return view
        depth = colorize(view.luma[None] / view.space.peak, view.inverse_depth[None], view.depth_holes, context.share)
        return view.filled(inverse_depth=depth[0])


def colorize(guide: Array, values: Array, unknown: Mask, share: Share) -> Array:
    """A float32 copy of the (channels, H, W) `values`, filled where they are `unknown`. Some must be known.

    The `guide` has planes from 0 to 1 too. The published method has one, the intensity.
    """
    values, guide = np.where(unknown, 0, values).astype(np.float32), guide.astype(np.float32)
    if np.count_nonzero(unknown) <= MOST_UNKNOWNS:
        holes = cv2.connectedComponents(unknown.view(np.uint8))[1]
        largest = holes == np.bincount(holes[unknown], minlength=1).argmax()
        share(partial(_solve, guide, values), [unknown & largest, unknown & ~largest])
        return values
    # The tiles' rims are held at the solution for half the size.
    small_guide, (known,), sums = map(_halve, [guide, ~unknown[None], values])
    coarse = colorize(small_guide, sums / np.maximum(known, 0.25), known == 0, share)
    np.copyto(values, coarse.repeat(2, 1).repeat(2, 2)[:, : unknown.shape[0], : unknown.shape[1]], where=unknown)
    out = values.copy()
    share(partial(_solve_tile, guide, values, unknown, out), list(_tiles(unknown)))
    return out


def _halve(planes: Array) -> Array:
    even = np.pad(planes.astype(np.float32), [(0, 0), *((0, side % 2) for side in planes.shape[1:])], "edge")
    return np.stack([cv2.resize(each, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) for each in even])


def _tiles(unknown: Mask) -> Iterator[tuple[int, int]]:
    for top in range(0, unknown.shape[0], TILE):
        for left in range(0, unknown.shape[1], TILE):
            if unknown[top : top + TILE, left : left + TILE].any():
                yield top, left


def _solve_tile(guide: Array, start: Array, unknown: Mask, out: Array, corner: tuple[int, int]) -> None:
    wide, free, core = (
        tuple(slice(max(at - margin, 0), at + TILE + margin) for at in corner) for margin in (MARGIN + 1, MARGIN, 0)
    )
    free, core = (
        tuple(slice(a.start - b.start, a.stop - b.start) for a, b in zip(box, wide, strict=True))
        for box in (free, core)
    )
    values, part = start[:, *wide].copy(), np.zeros_like(unknown[wide])
    part[free] = unknown[wide][free]
    _solve(guide[:, *wide].copy(), values, part)
    out[:, *wide][:, *core] = values[:, *core]


def _solve(guide: Array, values: Array, unknown: Mask) -> None:
    from scipy.sparse import csc_array
    from scipy.sparse.linalg import splu

    if not unknown.any():
        return
    numbers = np.where(unknown, unknown.cumsum(dtype=np.int32).reshape(unknown.shape), 0) - 1
    *rows, right = _equations(guide, values, numbers, np.flatnonzero(unknown))
    # Rows read as columns give the transpose. The diagonal dominates, so there is no need to pivot.
    matrix = csc_array(tuple(rows), shape=(len(right),) * 2)
    factors = splu(matrix, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    values[:, unknown] = factors.solve(right, "T").T


@helper
def affinities(guide: Array, y: int, x: int, weights: Array) -> None:
    """Write the weights of a pixel's neighbours to the 3x3 `weights`. They sum to 1."""
    rows = range(max(y - 1, 0), min(y + 2, guide.shape[1]))
    columns = range(max(x - 1, 0), min(x + 2, guide.shape[2]))
    count, variance, closest, total = len(rows) * len(columns), 0.0, 1.0, 0.0
    for i in range(9):
        weights[i // 3, i % 3] = 0  # At first, each one's squared distance.
    for channel in range(len(guide)):
        mean = 0.0
        for row in rows:
            for column in columns:
                gap = np.float64(guide[channel, row, column] - guide[channel, y, x])
                mean, variance = mean + gap / count, variance + gap * gap / count
                weights[row - y + 1, column - x + 1] += gap * gap
        variance -= mean * mean
    for row in rows:
        for column in columns:
            if row != y or column != x:
                closest = min(closest, weights[row - y + 1, column - x + 1])
    variance = max(VARIANCE_SHARE * variance, -closest / np.log(BEST_WEIGHT), LEAST_VARIANCE)
    for row in rows:
        for column in columns:
            if row != y or column != x:
                at = row - y + 1, column - x + 1
                weights[at] = max(np.exp(-weights[at] / variance), LEAST_WEIGHT)
                total += weights[at]
    for i in range(9):
        weights[i // 3, i % 3] /= total


@kernel
def _equations(guide: Array, values: Array, numbers: Array, pixels: Array) -> tuple[Array, Array, Array, Array]:
    """The compressed rows of I - W over the unknown `pixels`, and the right side, which holds the known ones."""
    entries, columns = np.empty(9 * len(pixels)), np.empty(9 * len(pixels), np.int32)
    starts, right, weights, count = (
        np.zeros(len(pixels) + 1, np.int32),
        np.zeros((len(pixels), len(values))),
        np.empty((3, 3)),
        0,
    )
    for n in range(len(pixels)):
        y, x = divmod(pixels[n], values.shape[2])
        affinities(guide, y, x, weights)
        weights[1, 1] = -1
        for dy in range(-1, 2):
            for dx in range(-1, 2):
                weight = weights[dy + 1, dx + 1]
                if weight and numbers[y + dy, x + dx] < 0:
                    for channel in range(len(values)):
                        right[n, channel] += weight * values[channel, y + dy, x + dx]
                elif weight:
                    entries[count], columns[count], count = -weight, numbers[y + dy, x + dx], count + 1
        starts[n + 1] = count
    return entries[:count], columns[:count], starts, right


@hookimpl
def dibr_fillers() -> list[FillerSpec]:
    summary = "Spreads depth along like intensities (Levin, Lischinski and Weiss)."
    return [FillerSpec("colorization", summary, lambda _: Colorization(), fills={"depth"}, needs={"color"})]
