"""Stored depth, made ready to warp."""

import functools
from typing import Any

import numpy as np
from numba import cuda

from dibr_engine import depth as codings
from dibr_engine import view as views
from dibr_engine.arrays import Array, Depth, Mask, Planes, Real
from dibr_engine.camera import Camera
from dibr_engine.cuda.arrays import DeviceArray, DeviceMask, DeviceView, nowhere
from dibr_engine.cuda.loops import each_item, each_pixel, on_device, twin_of
from dibr_engine.cuda.planes import around, at
from dibr_engine.depth import LARGEST, Axis, DepthCoding, on_axis
from dibr_engine.devices import Place
from dibr_engine.errors import DibrError, one_line
from dibr_engine.film import depth_range, enlarge, terraces
from dibr_engine.film.enlarge import STEP, cell_position, gather_samples, snapped, weighted_medians
from dibr_engine.film.terraces import REACH, pull, pulled
from dibr_engine.planes import Window, spans_of
from dibr_engine.view import Picture
from dibr_engine.warp import dead_lines, sharpen, unknown
from dibr_engine.warp.geometry import HALF, ONE, ZERO, real
from dibr_engine.warp.sharpen import cut_ramps, direction
from dibr_engine.warp.unknown import extend_background


def start() -> Place:
    """Raises DibrError unless a kernel can run. A driver that is too old shows only then."""
    try:
        np.asarray(DeviceArray.full((1,), 0))
    except DibrError:
        raise
    except Exception as error:
        raise DibrError(f"--device cuda needs an NVIDIA GPU and its driver for CUDA 13 ({one_line(error)})") from None
    return _placed


def _placed(values: Array) -> Any:
    return DeviceArray.of(values if values.dtype in (np.uint8, np.uint16, np.float32) else values.astype(np.float64))


@twin_of(codings.decoded)
def _decoded(values: DeviceArray, coding: DepthCoding) -> tuple[DeviceArray, DeviceMask]:
    depth, lost, floats = DeviceArray(values.shape), DeviceMask(values.shape), values.dtype.kind == "f"
    invalid = np.nan if coding.invalid is None else float(np.array(coding.invalid, values.dtype if floats else float))
    scale, offset = np.float32(coding.scale), np.float32(coding.offset)
    _decode(values.shape, values, invalid, floats, scale, offset, coding.metric, depth, lost)
    return depth, lost if floats or coding.metric or coding.invalid is not None else nowhere(values.shape)


@each_pixel
def _decode(
    y: int,
    x: int,
    values: Array,
    invalid: float,
    floats: bool,
    scale: Real,
    offset: Real,
    metric: bool,
    out: Depth,
    mask: Mask,
) -> None:
    value = np.float64(values[y, x])
    lost = value == invalid or not abs(value) <= LARGEST
    depth = (ZERO if lost and floats else np.float32(value)) * scale + offset
    if metric:
        lost = lost or depth < np.float32(1 / LARGEST)
        depth = ZERO if lost else ONE / depth
    out[y, x], mask[y, x] = depth, lost


@twin_of(codings.along_axis)
def _along_axis(depth: DeviceArray, lost: DeviceMask, camera: Camera, axis: Axis) -> DeviceMask:
    if not (measure := _measure(camera, axis)):
        return lost
    _turn(depth.shape, depth, *measure, lost, behind := DeviceMask(depth.shape))
    return behind


@functools.lru_cache(16)
def _measure(camera: Camera, axis: Axis) -> tuple[DeviceArray, Real] | None:
    measure = codings.measure_of(camera, axis)
    return measure and (DeviceArray.of(measure[0]), measure[1])


@each_pixel
def _turn(y: int, x: int, depth: Depth, slopes: Array, center: Real, lost: Mask, out: Mask) -> None:
    depth[y, x], behind = on_axis(depth[y, x], slopes[y, x], center)
    out[y, x] = lost[y, x] or behind


@twin_of(views.source_view)
def _source_view(depth: DeviceArray, lost: DeviceMask | None, picture: Picture, camera: Camera) -> DeviceView:
    none, color = nowhere(depth.shape), picture.color
    return DeviceView(
        color if isinstance(color, DeviceArray) else DeviceArray.of(color),
        picture.space,
        depth,
        camera,
        none,
        none if lost is None else lost,
    )


@twin_of(unknown.completed)
def _completed(depth: DeviceArray, lost: DeviceMask) -> DeviceArray:
    if lost.any():
        _extend_rows((depth.shape[0], 1), depth, lost, blank := DeviceArray(depth.shape[:1], bool))
        _extend_columns(depth.shape[1], depth, blank)
    return depth


@each_pixel
def _extend_rows(y: int, _: int, depth: Depth, lost: Mask, blank: Mask) -> None:
    blank[y] = extend_background(depth[y], lost[y])


@each_item
def _extend_columns(x: int, depth: Depth, blank: Mask) -> None:
    extend_background(depth[:, x], blank)


@twin_of(dead_lines.unknown_outside)
def _unknown_outside(lost: DeviceMask, window: Window) -> DeviceMask:
    ends = (span[1:] for span in spans_of(window, lost.shape))
    _mark_outside(lost.shape, lost, *ends, out := DeviceMask(lost.shape))
    out.live = window
    return out


@twin_of(dead_lines.live_window)
def _live_window(lost: DeviceMask) -> Window:
    return lost.live


@each_pixel
def _mark_outside(y: int, x: int, lost: Mask, rows: tuple[int, int], columns: tuple[int, int], out: Mask) -> None:
    out[y, x] = lost[y, x] or not (rows[0] <= y < rows[1] and columns[0] <= x < columns[1])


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
