"""IV-PSNR, MPEG's measure for immersive video. It forgives a shift of two pixels and a slight overall tint."""

import math

import cv2
import numpy as np

from dibr_engine.arrays import Array, Planes
from dibr_engine.compiled import helper, kernel

REACH, LUMA_WEIGHT = 2, 4
_MOST_TINT = 0.01  # Of the peak.
SIDE = 2 * REACH + 1
# The pictures are searched tile by tile. A tile has four planes with a margin: Y, Cb, Cr, and their weighted squares.
# Its size is constant, so that every candidate lies at a fixed offset.
ROWS, COLUMNS = 24, 256
STRIDE = COLUMNS + 2 * REACH
PLANE = (ROWS + 2 * REACH) * STRIDE
# A candidate's key is its cost times PLACES, plus its place in the window. The least key is the first best match.
PLACES = 32
OFFSETS = np.array([place // SIDE * STRIDE + place % SIDE for place in range(PLACES)], np.uint32)
CENTER = REACH * STRIDE + REACH


def iv_psnr(test: Planes, reference: Planes, peak: int) -> float:
    """Of two (3, H, W) pictures in integer Y, Cb, Cr."""
    pixels, limit = test[0].size, round(_MOST_TINT * peak)
    gaps = np.array([cv2.sumElems(b)[0] - cv2.sumElems(a)[0] for a, b in zip(test, reference, strict=True)]) / pixels
    tint = np.trunc(gaps + np.copysign(0.5, gaps)).clip(-limit, limit)
    # Keys must be exact. With values centred on 0, those of 8-bit pictures stay under float32's 2**24.
    tiles = np.zeros((2, 4 * PLANE), np.float32 if peak < 256 else np.float64)
    middle, errors = np.full(3, -(peak // 2), tiles.dtype), np.zeros((2, 3))
    _search(test, reference, (middle + tint).astype(tiles.dtype), middle, tiles, errors)
    decibels = 10 * (math.log10(peak**2 * pixels) - np.log10(np.maximum(errors, 1)))
    return float(np.average(decibels, axis=1, weights=(LUMA_WEIGHT, 1, 1)).min())


@kernel
def _search(test: Planes, reference: Planes, test_offset: Array, offset: Array, tiles: Array, errors: Array) -> None:
    """Add to `errors` each component's squared error, for both directions."""
    height, width = test.shape[1:]
    keys = np.empty(COLUMNS, tiles.dtype)
    for top in range(0, height, ROWS):
        for left in range(0, width, COLUMNS):
            _load(test, top, left, test_offset, tiles[0])
            _load(reference, top, left, offset, tiles[1])
            found = keys[: min(COLUMNS, width - left)]
            for direction in range(2):
                for y in range(min(ROWS, height - top)):
                    ours, theirs = tiles[direction, y * STRIDE + CENTER :], tiles[1 - direction, y * STRIDE :]
                    _best_keys(ours, theirs, found)
                    _add_errors(ours, theirs, found, errors[direction])


@kernel
def _load(picture: Planes, top: int, left: int, offset: Array, tile: Array) -> None:
    """Beyond the picture, its edges repeat."""
    height, width = picture.shape[1:]
    start, stop = max(left - REACH, 0), min(left + COLUMNS + REACH, width)
    margin, number = start - (left - REACH), tile.dtype.type
    for channel in range(3):
        for y in range(ROWS + 2 * REACH):
            codes = picture[channel, min(max(top + y - REACH, 0), height - 1), start:stop]
            row, shift = tile[channel * PLANE + y * STRIDE :][:STRIDE], offset[channel]
            inside = row[margin:]
            for x in range(codes.size):
                inside[x] = number(codes[x]) + shift
            row[:margin] = inside[0]
            inside[codes.size : codes.size + REACH] = inside[codes.size - 1]
    for i in range(PLANE):
        squares = number(LUMA_WEIGHT) * tile[i] ** 2 + tile[PLANE + i] ** 2 + tile[2 * PLANE + i] ** 2
        tile[3 * PLANE + i] = number(PLACES) * squares


@helper
def _best_keys(ours: Array, theirs: Array, keys: Array) -> None:
    """|a - b|² is |b|² - 2ab, plus a term that is the same for all of a pixel's candidates."""
    number = keys.dtype.type
    keys[:] = np.finfo(keys.dtype).max
    for dy in range(SIDE):
        first, start = number(dy * SIDE), dy * STRIDE
        for x in range(keys.size):
            y, best = ours[x] * number(-2 * PLACES * LUMA_WEIGHT), keys[x]
            cb, cr = ours[PLANE + x] * number(-2 * PLACES), ours[2 * PLANE + x] * number(-2 * PLACES)
            for dx in range(SIDE):
                at = start + x + dx
                key = theirs[np.uint64(3 * PLANE + at)] + (first + number(dx)) + y * theirs[np.uint64(at)]
                best = min(best, key + cb * theirs[np.uint64(PLANE + at)] + cr * theirs[np.uint64(2 * PLANE + at)])
            keys[x] = best


@helper
def _add_errors(ours: Array, theirs: Array, keys: Array, errors: Array) -> None:
    y = cb = cr = keys.dtype.type(0)
    for x in range(keys.size):
        at = x + OFFSETS[np.int64(keys[x]) & (PLACES - 1)]
        y += (ours[x] - theirs[np.uint64(at)]) ** 2
        cb += (ours[PLANE + x] - theirs[np.uint64(PLANE + at)]) ** 2
        cr += (ours[2 * PLANE + x] - theirs[np.uint64(2 * PLANE + at)]) ** 2
    errors[0] += y
    errors[1] += cb
    errors[2] += cr
