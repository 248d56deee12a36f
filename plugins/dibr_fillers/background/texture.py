"""Texture for the smooth guess, from places that match a hole's surroundings, as far as they match."""

import numpy as np

from dibr_engine import Array, ColorSpace, Real, helper, kernel
from dibr_fillers.background.matches import MATCHES, find_matches
from dibr_fillers.background.rays import HALF, ONE, Canvas, color_at, on_surface, same_surface
from dibr_fillers.background.tiles import TILE, Tiles
from dibr_fillers.spans import Spans

Sums = tuple[Real, Real, Real, Real]  # Three colour channels and a weight.


def add_texture(canvas: Canvas, spans: Spans, space: ColorSpace) -> None:
    """`canvas` is filled, and its mask still marks the holes."""
    tiles = Tiles.of(canvas, spans)
    if len(tiles.depths):
        _paint(canvas, spans.y, spans.ends, tiles, *find_matches(canvas, tiles, space))


@helper
def _add_matches(canvas: Canvas, y: int, x: int, offsets: Array, weights: Array, share: Real, sums: Sums) -> Sums:
    for k in range(MATCHES):
        row, column = np.float32(y + offsets[k, 0]), np.float32(x + offsets[k, 1])
        if on_surface(canvas, column, row, canvas.depth[y, x]):
            (a, b, c), weight = color_at(canvas.color, column, row), share * weights[k]
            sums = sums[0] + weight * a, sums[1] + weight * b, sums[2] + weight * c, sums[3] + weight
    return sums


@helper
def textured(canvas: Canvas, y: int, x: int, tiles: Tiles, offsets: Array, weights: Array) -> Sums:
    """A hole pixel's guess, and the matches of the four tiles around it, which fade into each other."""
    a, b, c = color_at(canvas.color, np.float32(x), np.float32(y))
    sums = a, b, c, ONE
    down, across = (np.float32(y) + HALF) / np.float32(TILE) + HALF, (np.float32(x) + HALF) / np.float32(TILE) + HALF
    for corner in range(4):
        row, column = np.uint32(np.int32(down) + corner // 2), np.uint32(np.int32(across) + corner % 2)
        i = tiles.grid[row, column]
        if i >= 0 and same_surface(tiles.depths[i], canvas.depth[y, x], canvas.tolerance):
            share = (ONE - abs(down - np.float32(row))) * (ONE - abs(across - np.float32(column)))
            sums = _add_matches(canvas, y, x, offsets[i], weights[i], share, sums)
    return sums


@helper
def paint_pixel(canvas: Canvas, y: int, x: int, tiles: Tiles, offsets: Array, weights: Array) -> None:
    (a, b, c, total), color = textured(canvas, y, x, tiles, offsets, weights), canvas.color
    if total > ONE:
        color[0, y, x], color[1, y, x], color[2, y, x] = a / total + HALF, b / total + HALF, c / total + HALF


@kernel
def _paint(canvas: Canvas, rows: Array, ends: Array, tiles: Tiles, offsets: Array, weights: Array) -> None:
    for i in range(len(rows)):
        for x in range(ends[i, 0] + 1, ends[i, 1]):
            paint_pixel(canvas, rows[i], x, tiles, offsets, weights)
