"""An estimator's depth, sampled, smoothed, enlarged and sharpened."""

import functools
from typing import Any

import numpy as np
from numba import cuda

from dibr_engine.arrays import Array, Depth, Mask, Planes, Real
from dibr_engine.cuda.arrays import DeviceArray, DeviceMask
from dibr_engine.cuda.loops import each_item, each_pixel, on_device, twin_of
from dibr_engine.cuda.planes import around, at
from dibr_engine.film import depth_range, enlarge, terraces
from dibr_engine.film.enlarge import STEP, cell_position, gather_samples, snapped, weighted_medians
from dibr_engine.film.terraces import REACH, pull, pulled
from dibr_engine.view import Picture
from dibr_engine.warp import sharpen
from dibr_engine.warp.geometry import HALF, ONE, ZERO, real
from dibr_engine.warp.sharpen import cut_ramps, direction


@twin_of(depth_range.samples_of)
def _samples_of(depth: DeviceArray) -> tuple[Array, Array]:
    indices, count = _sampled(depth.shape)
    _gather(indices.size, depth.reshape(depth.size), indices, values := DeviceArray(indices.shape))
    spread, middle = np.split(np.asarray(values), [count])
    return spread, middle


@functools.lru_cache(8)
def _sampled(shape: tuple[int, int]) -> tuple[DeviceArray, int]:
    spread, middle = depth_range.samples_of(np.arange(shape[0] * shape[1], dtype=np.int32).reshape(shape))
    return DeviceArray.of(np.append(spread, middle)), spread.size


@each_item
def _gather(i: int, values: Array, indices: Array, out: Array) -> None:
    out[i] = values[indices[i]]


@twin_of(terraces.smooth)
def _smooth(depth: DeviceArray, limit: Real, most: Real) -> None:
    _smooth_down(depth.shape, depth, limit, lines := DeviceArray(depth.shape))
    _smooth_across(depth.shape, lines, limit, most, depth)


@on_device
def _pulled_along(depth: Depth, y: int, x: int, dy: int, dx: int, limit: Real) -> Real:
    here, total = at(depth, y, x), ZERO
    for k in range(REACH):
        down, across = (REACH - k) * dy, (REACH - k) * dx
        total += pull(at(depth, y - down, x - across), here, at(depth, y + down, x + across), limit)
    return pulled(here, total)


@each_pixel
def _smooth_down(y: int, x: int, depth: Depth, limit: Real, out: Depth) -> None:
    out[y, x] = _pulled_along(depth, y, x, 1, 0, limit)


@each_pixel
def _smooth_across(y: int, x: int, lines: Depth, limit: Real, most: Real, out: Depth) -> None:
    out[y, x] = min(max(_pulled_along(lines, y, x, 0, 1, limit), out[y, x] - most), out[y, x] + most)


@twin_of(enlarge.enlarge)
def _enlarge(depth: DeviceArray, picture: Picture, pixel: float) -> DeviceArray:
    color, out = picture.color, DeviceArray(picture.size[::-1])
    guide, steps = DeviceArray((3, *depth.shape), color.dtype), DeviceMask(depth.shape)
    _reduce(depth.shape, depth, color, np.float32(pixel), guide, steps)
    _snap(out.shape, depth, guide, steps, color, np.float32(pixel), enlarge.likeness(picture), out)
    return out


@on_device
def _resized(plane: Array, y: int, x: int, shape: tuple[int, int]) -> Real:
    """A pixel of the plane at another size, bilinearly."""
    row, column = cell_position(y, plane.shape[0], shape[0]), cell_position(x, plane.shape[1], shape[1])
    j, i = int(np.floor(row)), int(np.floor(column))
    down, across = row - real(j), column - real(i)
    upper = np.float32(at(plane, j, i)) * (ONE - across) + np.float32(at(plane, j, i + 1)) * across
    lower = np.float32(at(plane, j + 1, i)) * (ONE - across) + np.float32(at(plane, j + 1, i + 1)) * across
    return upper * (ONE - down) + lower * down


@each_pixel
def _reduce(y: int, x: int, depth: Depth, color: Planes, pixel: Real, guide: Planes, steps: Mask) -> None:
    low, high = around(depth, y, x)
    steps[y, x] = high - low > STEP * pixel
    for channel in range(3):
        guide[channel, y, x] = _resized(color[channel], y, x, depth.shape) + HALF


@each_pixel
def _snap(
    y: int, x: int, depth: Depth, guide: Planes, steps: Mask, color: Planes, pixel: Real, like: Real, out: Depth
) -> None:
    (rows, columns), (height, width) = depth.shape, out.shape
    out[y, x] = guess = _resized(depth, y, x, out.shape)
    j, i = _cell_of(y, rows, height), _cell_of(x, columns, width)
    if steps[j, i]:
        samples, pixels = cuda.local.array((7, 9), np.float32), cuda.local.array((6, 1), np.float32)
        sums, median = cuda.local.array((10, 1), np.float32), cuda.local.array(1, np.float32)
        pixels[0, 0], pixels[1, 0], pixels[2, 0] = (
            guess,
            cell_position(y, rows, height),
            cell_position(x, columns, width),
        )
        pixels[3, 0], pixels[4, 0], pixels[5, 0], sums[0, 0] = color[0, y, x], color[1, y, x], color[2, y, x], ZERO
        gather_samples(depth, guide, j, i, pixel, samples)
        weighted_medians(samples, pixels, like, sums, median)
        out[y, x] = snapped(guess, median[0], pixel)


@on_device
def _cell_of(pixel: int, cells: int, pixels: int) -> Real:
    """The last cell that starts at the pixel or before it."""
    return np.int32(np.uint32((pixel + 1) * cells - cells // 2 - 1) // np.uint32(pixels))


@twin_of(sharpen.sharpened)
def _sharpened(depth: DeviceArray, color: DeviceArray, slope: Real, *limits: Any) -> None:
    words = DeviceArray((depth.shape[0], depth.shape[1] // 8 + 1), np.int8)
    signs = DeviceArray((depth.shape[0], 8 * words.shape[1]), np.int8)
    _find_ramps(words.shape, depth, slope, signs, words)
    _cut((depth.shape[0], 1), depth, color, signs, words, *limits)


@each_pixel
def _find_ramps(y: int, word: int, depth: Depth, slope: Real, signs: Array, words: Array) -> None:
    found = False
    for x in range(8 * word, 8 * word + 8):
        signs[y, x] = sign = direction(at(depth, y, x + 1) - at(depth, y, x), slope)
        found = found or sign != 0
    words[y, word] = found


@each_pixel
def _cut(
    y: int,
    _: int,
    depth: Depth,
    color: Planes,
    signs: Array,
    words: Array,
    height: Real,
    settled: Real,
    widest: int,
    vague: int,
) -> None:
    """One thread takes a whole row, since each cut may move the ends of the next."""
    cut_ramps(depth[y], color, y, signs[y], words[y], height, settled, widest, vague)
