"""Texture on device arrays. A tile's number is its place in the grid, and nothing waits for the host."""

from typing import Any

import numpy as np
from numba import cuda

from dibr_engine import Array, ColorSpace, Mask, Real
from dibr_engine.cuda import DeviceArray, DeviceMask, each_item, each_pixel, on_device
from dibr_fillers.background.matches import (
    COLUMNS,
    MATCHES,
    NO_MATCH,
    ROW_STEP,
    UNFIT,
    UP_AND_DOWN,
    closest,
    enlist,
    rough_share,
    search_window,
    weigh_matches,
)
from dibr_fillers.background.rays import ZERO, Canvas, on_surface
from dibr_fillers.background.texture import paint_pixel
from dibr_fillers.background.tiles import (
    FEWEST,
    MOST,
    RADIUS,
    SAMPLES,
    TILE,
    Tiles,
    least_error,
    smooth_error,
    take_samples,
)

ROWS = 2 * UP_AND_DOWN // ROW_STEP  # Of each tile's search.


def add_texture(canvas: Any, holes: DeviceMask, space: ColorSpace) -> None:
    """For `holes`, which were just filled. The canvas's mask marks all that ever were holes."""
    rows, columns = shape = tuple(side // TILE + 3 for side in canvas.holes.shape)
    cells = rows * columns
    arrays: list[Any] = [DeviceArray(shape, np.int32), DeviceArray((cells, 2), np.int32), DeviceArray((cells,))]
    tiles = Tiles(*arrays, *[DeviceArray((cells, SAMPLES), np.uint32), DeviceArray((cells,))])
    count, listed, errors = DeviceArray.full((1,), 0, np.int32), DeviceArray((cells,), np.int32), DeviceArray((cells,))
    _describe(shape, holes, canvas, tiles, least_error(canvas.peak), count, listed, errors)
    chosen, best = DeviceArray((MOST,), np.int32), DeviceArray((MOST, ROWS), np.int32)
    _rank(cells, count, listed, errors, tiles.grid, chosen, best)
    planes: Any = canvas.color.reshape(3, holes.size)
    width, most = int(np.clip(holes.shape[1] - 2 * RADIUS, 0, COLUMNS)), min(MOST, cells)
    _screen((most * ROWS, width), canvas, planes[space.bright], space.bits - 8, tiles, width, count, chosen, best)
    offsets, weights = DeviceArray((cells, MATCHES, 2), np.int32), DeviceArray((cells, MATCHES))
    _refine((most, MATCHES), canvas, planes, tiles, width, count, chosen, best, offsets, weights)
    _weigh(most, tiles.variances, canvas.peak, count, chosen, weights)
    _paint(*holes.listed, canvas, tiles, offsets, weights)


@each_pixel
def _describe(
    j: int, i: int, holes: Mask, canvas: Canvas, tiles: Tiles, least: Real, count: Array, listed: Array, errors: Array
) -> None:
    (height, width), cell = canvas.holes.shape, j * tiles.grid.shape[1] + i
    tiles.grid[j, i], area, ys, xs, depths = -1, ZERO, ZERO, ZERO, ZERO
    for y in range(max((j - 1) * TILE, 0), min(j * TILE, height)):
        in_row = ZERO
        for x in range(max((i - 1) * TILE, 0), min(i * TILE, width)):
            if holes[y, x]:
                area, in_row = area + np.float32(1), in_row + canvas.depth[y, x]
                ys, xs = ys + np.float32(y), xs + np.float32(x)
        depths += in_row
    if area >= FEWEST:
        tiles.centers[cell, 0], tiles.centers[cell, 1] = np.rint(ys / area), np.rint(xs / area)
        tiles.depths[cell] = depth = depths / area
        tiles.variances[cell] = take_samples(
            canvas, tiles.centers[cell, 0], tiles.centers[cell, 1], depth, tiles.samples[cell]
        )
        error = smooth_error(tiles.variances[cell], area)
        if error > least:
            place = cuda.atomic.add(count, 0, 1)
            listed[place], errors[place] = cell, error


@each_item
def _rank(place: int, count: Array, listed: Array, errors: Array, grid: Array, chosen: Array, best: Array) -> None:
    """The list is in no order, but the ranks are always the same."""
    if place < count[0]:
        cell, error, rank = listed[place], errors[place], 0
        for other in range(count[0]):
            rank += errors[other] > error or (errors[other] == error and listed[other] < cell)
        if rank < MOST:
            chosen[rank] = grid[cell // grid.shape[1], cell % grid.shape[1]] = cell
            for row in range(ROWS):
                best[rank, row] = UNFIT * COLUMNS


@each_pixel
def _screen(
    line: int,
    column: int,
    canvas: Canvas,
    gray: Array,
    shift: int,
    tiles: Tiles,
    columns: int,
    count: Array,
    chosen: Array,
    best: Array,
) -> None:
    """Each row keeps its least rough mismatch, and the first column that has it."""
    rank, row = line // ROWS, line % ROWS
    if rank < count[0]:
        i = chosen[rank]
        y, x, samples = tiles.centers[i, 0], tiles.centers[i, 1], tiles.samples[i]
        top, bottom, left = search_window(canvas.holes.shape, y, x, columns)
        top, left = top + ROW_STEP * row, left + column
        if top < bottom and on_surface(canvas, np.float32(left), np.float32(top), tiles.depths[i]):
            offset, total = (top - y) * canvas.holes.shape[1] + left - x, 0
            for k in range(0, SAMPLES, 4):
                total += int(rough_share(_four(gray, samples, k, 0, shift), _four(gray, samples, k, offset, shift)))
            cuda.atomic.min(best, (rank, row), np.int32(total * COLUMNS + column))


@on_device
def _four(gray: Array, samples: Array, k: int, offset: int, shift: int) -> tuple[Real, ...]:
    p, q = np.uint32(np.int64(samples[k]) + offset), np.uint32(np.int64(samples[k + 1]) + offset)
    r, s = np.uint32(np.int64(samples[k + 2]) + offset), np.uint32(np.int64(samples[k + 3]) + offset)
    return (
        np.uint8(gray[p] >> shift),
        np.uint8(gray[q] >> shift),
        np.uint8(gray[r] >> shift),
        np.uint8(gray[s] >> shift),
    )


@each_pixel
def _refine(
    rank: int,
    k: int,
    canvas: Canvas,
    planes: Array,
    tiles: Tiles,
    columns: int,
    count: Array,
    chosen: Array,
    best: Array,
    offsets: Array,
    out: Array,
) -> None:
    if rank < count[0]:
        i, found, worst = chosen[rank], cuda.local.array((MATCHES, 3), np.int32), 0
        y, x = tiles.centers[i, 0], tiles.centers[i, 1]
        top, _, left = search_window(canvas.holes.shape, y, x, columns)
        for each in range(MATCHES):
            found[each, 0], found[each, 1], found[each, 2] = NO_MATCH
        for row in range(ROWS):
            least, column = divmod(best[rank, row], COLUMNS)
            if least < found[worst, 2]:
                worst = enlist(found, worst, top + ROW_STEP * row - y, left + column - x, least)
        offsets[i, k, 0], out[i, k] = closest(canvas, planes, tiles, i, found[k])
        offsets[i, k, 1] = found[k, 1]


@each_item
def _weigh(rank: int, variances: Array, peak: Real, count: Array, chosen: Array, mismatches: Array) -> None:
    if rank < count[0]:
        weigh_matches(mismatches[chosen[rank]], variances[chosen[rank]], peak)


@each_item
def _paint(i: int, pixels: Array, canvas: Canvas, tiles: Tiles, offsets: Array, weights: Array) -> None:
    y, x = divmod(pixels[i], canvas.holes.shape[1])
    paint_pixel(canvas, y, x, tiles, offsets, weights)
