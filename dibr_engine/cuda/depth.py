"""Stored depth as a source view."""

import functools

import numpy as np

from dibr_engine import depth as codings
from dibr_engine import view as views
from dibr_engine.arrays import Array, Depth, Mask, Real
from dibr_engine.camera import Camera
from dibr_engine.cuda.arrays import DeviceArray, DeviceMask, DeviceView, nowhere
from dibr_engine.cuda.loops import each_item, each_pixel, twin_of
from dibr_engine.depth import LARGEST, Axis, DepthCoding, on_axis
from dibr_engine.planes import Window, spans_of
from dibr_engine.view import Picture
from dibr_engine.warp import dead_lines, unknown
from dibr_engine.warp.geometry import ONE, ZERO
from dibr_engine.warp.unknown import extend_background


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
