"""What the numbers in a depth picture mean."""

import math
from dataclasses import dataclass
from functools import singledispatch
from typing import Literal

import numpy as np

from dibr_engine.arrays import Array, Depth, Mask, Real
from dibr_engine.camera import Camera
from dibr_engine.compiled import helper, kernel
from dibr_engine.defaults import DepthKind
from dibr_engine.errors import DibrError
from dibr_engine.planes import fitted
from dibr_engine.rays import ray_table
from dibr_engine.view import Gray, Picture, View, source_view

Axis = Literal["camera", "ray", "world"]
# Float values beyond this, and distances below its inverse, are unknown. It keeps float32 products finite.
LARGEST = 1e12
# Estimators round their sizes to a multiple of 14, 32 or 64, which changes the aspect ratio a little.
_ASPECT_TOLERANCE = 0.06


@dataclass(frozen=True)
class DepthCoding:
    """``scale * value + offset`` is inverse depth or, with `metric`, distance.

    That depth lies along the camera's `axis` or the ray, or is the world's Z. In a panorama, the first means the ray.
    """

    scale: float = 1
    offset: float = 0
    metric: bool = False
    invalid: float | None = None  # The value that stands for unknown.
    axis: Axis = "camera"
    bits: int | None = None  # Of the stored integers, or None for floats.
    full_range: bool = True  # What a video of these values is tagged as.

    @classmethod
    def between(cls, near: float, far: float, black: float, white: float) -> "DepthCoding":
        """Inverse depth that runs from `far` at the value `black` to `near` at the value `white`."""
        # MPEG's sequences have ranges that are negative, and that pass through infinity.
        if not (0 < near < far or far < near < 0 or far < 0 < near):
            raise DibrError(f"near and far must satisfy 0 < near < far, not {near:g} and {far:g}")
        scale = (1 / near - 1 / far) / (white - black)
        return cls(scale, 1 / far - black * scale)

    @classmethod
    def relative(cls, kind: DepthKind, bits: int | None) -> "DepthCoding":
        """Depth without a unit, as estimators give it."""
        if kind == "reversed":
            return cls(-1, (1 << bits) - 1 if bits else 0, bits=bits)
        return cls(metric=kind == "metric", bits=bits)

    def view(self, picture: Picture, values: Array, camera: Camera, *, stretch: float = 1) -> View:
        """A picture with its depth. Depth of another size is resized, without mixing values.

        `stretch` is how much wider the colour's pixels are shown than the depth's.
        """
        require_same_shape(picture.size, (values.shape[1], values.shape[0]), stretch)
        depth, unknown = (fitted(each, picture.size) for each in self.decode(values))
        return source_view(depth, along_axis(depth, unknown, camera, self.axis), picture, camera)

    def decode(self, values: Array) -> tuple[Depth, Mask]:
        """1 / depth for values of any shape, and where it is unknown."""
        return decoded(values, self)

    def encode(self, view: View) -> Gray:
        """The depth of `view` in this coding. Unknown pixels get the `invalid` value, or 0."""
        values, unknown = view.inverse_depth.astype(np.float64), view.depth_holes
        with np.errstate(all="ignore"):
            if measure := measure_of(view.camera, self.axis):
                values /= measure[0] + measure[1] * values
            values = np.nan_to_num(((1 / values if self.metric else values) - self.offset) / self.scale)
        blank = 0 if self.invalid is None else self.invalid
        if self.bits is None:
            return Gray(np.where(unknown, blank, values).astype(np.float32), None)
        peak = (1 << self.bits) - 1
        blank = blank if 0 <= blank <= peak else 0  # Integers cannot hold NaN or -1.
        # A known depth must not be clipped onto the value for unknown.
        codes = np.rint(values).clip(int(self.metric or self.invalid == 0), peak - (self.invalid == peak))
        return Gray(
            np.where(unknown, blank, codes).astype(np.uint8 if self.bits == 8 else np.uint16),
            self.bits,
            self.full_range,
        )


@singledispatch
def decoded(values: Array, coding: DepthCoding) -> tuple[Depth, Mask]:
    unknown = np.zeros(values.shape, bool) if coding.invalid is None else values == coding.invalid
    if values.dtype not in (np.uint8, np.uint16):
        unknown |= ~(np.abs(values.astype(np.float64)) <= LARGEST)
        values = np.where(unknown, 0, values).astype(np.float32)
    depth, scale, offset = np.empty(values.shape, np.float32), np.float32(coding.scale), np.float32(coding.offset)
    _scale(np.ascontiguousarray(values).reshape(-1), scale, offset, depth.reshape(-1))
    if coding.metric:
        unknown |= depth < 1 / LARGEST
        depth = np.divide(1, depth, out=np.zeros_like(depth), where=~unknown)
    return depth, unknown


@singledispatch
def along_axis(depth: Depth, unknown: Mask, camera: Camera, axis: Axis) -> Mask:
    """Turn 1 / stored depth into the camera's inverse depth, in place. Returns what is then unknown."""
    if measure := measure_of(camera, axis):
        _along_axis(depth, *measure, unknown)
    return unknown


def require_same_shape(color: tuple[int, int], depth: tuple[int, int], stretch: float) -> None:
    """Refuse depth that has the colour's shape neither as shown nor as stored. Estimators drop the pixel aspect."""
    ratio = color[0] * depth[1] / (color[1] * depth[0])
    if min(abs(math.log(ratio)), abs(math.log(ratio * stretch))) > _ASPECT_TOLERANCE:
        turned = abs(math.log(color[0] * depth[0] / (color[1] * depth[1]))) <= _ASPECT_TOLERANCE
        raise DibrError(
            f"the depth is {depth[0]}x{depth[1]}, which is not the shape of the colour, {color[0]}x{color[1]}"
            + "; it seems to differ in rotation, so estimate it from the upright video" * turned
        )


def measure_of(camera: Camera, axis: Axis) -> tuple[Array, Real] | None:
    """The stored depth as each pixel's slope times the camera's own, plus a start. None where the two are the same."""
    own = {"perspective": ["camera"], "fisheye": ["ray"], "equirectangular": ["camera", "ray"]}[camera.lens.model]
    return None if axis in own else (_slopes(camera, axis), np.float32(camera.center[2] * (axis == "world")))


def _slopes(camera: Camera, axis: Axis) -> Array:
    if axis == "world" and camera.lens.is_pinhole:  # They lie in a plane, so no table is needed.
        across, down, start = np.linalg.inv(camera.pixel_from_world)[2, :3].astype(np.float32)
        x, y = (np.arange(side, dtype=np.float32) for side in camera.size)
        return np.add.outer(down * y + start, across * x)
    rays = ray_table(camera)[:, 1:-1, 1:-1]
    direction = np.linalg.inv(camera.cam_from_world[:, :3])[2] if axis == "world" else np.array([0, 0, 1])
    return np.linalg.norm(rays, axis=0) if axis == "ray" else np.einsum("k,kyx->yx", direction.astype(np.float32), rays)


@kernel
def _scale(values: Array, scale: Real, offset: Real, out: Array) -> None:
    for i in range(values.size):
        out[i] = np.float32(values[i]) * scale + offset


@helper
def on_axis(stored: Real, slope: Real, center: Real) -> tuple[Real, bool]:
    """The camera's inverse depth from 1 / stored depth, and whether the point is behind the camera."""
    top, bottom = slope * stored, np.float32(1) - center * stored
    behind = (top * bottom < 0) | (bottom == 0)
    return np.float32(0) if behind else top / bottom, behind


@kernel
def _along_axis(depth: Depth, slopes: Array, center: Real, unknown: Mask) -> None:
    for y in range(depth.shape[0]):
        row, lost, slope = depth[y], unknown[y], slopes[y]
        for x in range(row.size):
            row[x], behind = on_axis(row[x], slope[x], center)
            lost[x] |= behind
