"""For each tile, the places on its background that look like its samples."""

import numpy as np

from dibr_engine import Array, ColorSpace, Mask, Real, helper, kernel
from dibr_fillers.background.rays import Canvas, on_surface, same_surface
from dibr_fillers.background.tiles import RADIUS, SAMPLES, Tiles

# The search is rough at first: one channel, in bytes, on every third row. The best rows then get a closer look.
COLUMNS, UP_AND_DOWN = 256, 96
MATCHES = 6
UNFIT = 255  # More than any rough mismatch.


def find_matches(canvas: Canvas, tiles: Tiles, space: ColorSpace) -> tuple[Array, Array]:
    """(N, MATCHES, 2) offsets as y and x, and their (N, MATCHES) mean squared differences, huge for no match."""
    planes = canvas.color.reshape(3, -1)
    gray = planes[space.bright] if space.bits == 8 else (planes[space.bright] >> space.bits - 8).astype(np.uint8)
    found = np.full((len(tiles.depths), MATCHES, 3), (0, 0, UNFIT), np.int32)
    mismatches = np.full(found.shape[:2], 1e30, np.float32)
    row = np.empty(np.clip(canvas.holes.shape[1] - 2 * RADIUS, 0, COLUMNS), np.uint8)
    _search(canvas, planes, gray, tiles, row, found, mismatches)
    return found[..., :2].copy(), mismatches


@helper
def _difference(a: Real, b: Real) -> Real:
    """Limited, so that the sum of four fits a byte."""
    return min(np.uint8(max(a, b) - min(a, b)), np.uint8(63))


@helper
def _screen_row(gray: Array, samples: Array, offset: int, row: Array) -> None:
    """The rough mismatch at `offset` and at each one after it."""
    for x in range(row.size):
        row[x] = 0
    for i in range(0, SAMPLES, 4):
        p, q, r, s = samples[i], samples[i + 1], samples[i + 2], samples[i + 3]
        a, b, c, d = gray[p], gray[q], gray[r], gray[s]
        p, q, r, s = np.uint32(p + offset), np.uint32(q + offset), np.uint32(r + offset), np.uint32(s + offset)
        for x in range(row.size):
            pair = _difference(a, gray[p + x]) + _difference(b, gray[q + x])
            row[x] += np.uint8(pair + _difference(c, gray[r + x]) + _difference(d, gray[s + x])) // (SAMPLES // 4)


@helper
def _least_on_background(row: Array, depths: Array, holes: Mask, depth: Real, tolerance: Real) -> Real:
    """The least of `row`, after the places that do not lie on the background have become UNFIT."""
    for x in range(row.size):
        row[x] |= UNFIT * (holes[x] | (not same_surface(depths[x], depth, tolerance)))
    least = np.uint8(UNFIT)
    for x in range(row.size):
        least = min(least, row[x])
    return least


@helper
def _shortlist(canvas: Canvas, gray: Array, tiles: Tiles, i: int, row: Array, found: Array) -> None:
    """List the best place of each of the best rows: its offset and its rough mismatch."""
    (height, width), y, x = canvas.holes.shape, tiles.centers[i, 0], tiles.centers[i, 1]
    left, worst = max(min(x - row.size // 2, width - RADIUS - row.size), RADIUS), 0
    for top in range(max(y - UP_AND_DOWN, RADIUS + 1), min(y + UP_AND_DOWN, height - RADIUS - 1), 3):
        _screen_row(gray, tiles.samples[i], (top - y) * width + left - x, row)
        depths, holes = canvas.depth[top][left:], canvas.holes[top][left:]
        least, at = _least_on_background(row, depths, holes, tiles.depths[i], canvas.tolerance), 0
        if least < found[worst, 2]:
            while row[np.uint32(at)] != least:
                at += 1
            found[worst, 0], found[worst, 1], found[worst, 2] = top - y, left + at - x, least
            for k in range(MATCHES):
                worst = k if found[k, 2] > found[worst, 2] else worst


@helper
def mismatch(planes: Array, samples: Array, offset: int) -> Real:
    """The mean squared difference between the samples and the pixels at an offset, summed over the channels."""
    total = np.int64(0)
    for at in samples:
        for channel in range(3):
            difference = np.int32(planes[channel, at]) - np.int32(planes[channel, np.uint32(at + offset)])
            total += difference * difference
    return np.float32(total) / np.float32(SAMPLES)


@kernel
def _search(canvas: Canvas, planes: Array, gray: Array, tiles: Tiles, row: Array, found: Array, out: Array) -> None:
    for i in range(len(found)):
        _shortlist(canvas, gray, tiles, i, row, found[i])
        for k in range(MATCHES):
            rough, dx = found[i, k, 0], found[i, k, 1]
            for dy in range(rough - 1, rough + 2):
                x, y = np.float32(tiles.centers[i, 1] + dx), np.float32(tiles.centers[i, 0] + dy)
                if found[i, k, 2] < UNFIT and on_surface(canvas, x, y, tiles.depths[i]):
                    error = mismatch(planes, tiles.samples[i], dy * canvas.holes.shape[1] + dx)
                    if error < out[i, k]:
                        found[i, k, 0], out[i, k] = dy, error
