"""Views in the units of a canvas: colour from 0 to 1, and depth from 0, the farthest, to 1."""

from dataclasses import dataclass

import cv2
import numpy as np

from dibr_engine import Array, Depth, Mask, Picture, Planes, View, kernel
from dibr_fillers.dictionary.atoms import UNUSABLE, Sheet


def unit_color(picture: Picture) -> Array:
    return picture.color * np.float32(1 / picture.space.peak)


def color_codes(values: Array, view: View) -> Planes:
    """The codes of `values`, in the holes of `view`."""
    color, holes = np.zeros_like(view.color), np.flatnonzero(view.holes)
    color.reshape(3, -1)[:, holes] = np.rint(values.reshape(3, -1)[:, holes] * view.space.peak)
    return color


@dataclass(frozen=True)
class DepthUnits:
    """The inverse depths of MaxZ and MinZ in equation (6) are `far` and ``far + span``."""

    far: float
    span: float

    @classmethod
    def of(cls, level: Depth, step: float) -> "DepthUnits":
        """The range of `level`, the view's depth with the background's in the holes. It is at least `step` wide."""
        far, near = cv2.minMaxLoc(level)[:2]
        return cls(far, max(near - far, step))

    def far_over_near(self, metric: bool) -> float:
        """MaxZ / MinZ. It is 1 where distances are not known, or the farthest is infinite."""
        return 1 + self.span / self.far if metric and self.far > self.span * 1e-6 else 1.0

    def to_unit(self, inverse_depth: Depth) -> Depth:
        return (inverse_depth - self.far) / self.span

    def from_unit(self, depth: Depth) -> Depth:
        return depth * self.span + self.far

    def source_sheet(self, source: View, view: View) -> Sheet:
        """An unwarped source, with its depth as `view` would see it."""
        unit = np.eye(4)
        unit[3, 2:] = self.far, self.span
        from_canvas = source.camera.pixel_from_world @ np.linalg.inv(view.camera.pixel_from_world) @ unit
        depth = np.empty(source.holes.shape, np.float32)
        to_canvas = np.linalg.inv(from_canvas).astype(np.float32)
        _canvas_depth(source.inverse_depth, source.holes | source.depth_holes, to_canvas, depth)
        picture = Picture(source.space.convert(source.color, view.space), view.space)
        return Sheet(unit_color(picture), depth, from_canvas[:3].copy())


@kernel
def _canvas_depth(inverse_depth: Depth, unknown: Mask, m: Array, out: Depth) -> None:
    for y in range(out.shape[0]):
        top, bottom = m[3, 1] * np.float32(y) + m[3, 2], m[2, 1] * np.float32(y) + m[2, 2]
        for x in range(out.shape[1]):
            scale = m[2, 0] * np.float32(x) + bottom + m[2, 3] * inverse_depth[y, x]
            depth = m[3, 0] * np.float32(x) + top + m[3, 3] * inverse_depth[y, x]
            out[y, x] = UNUSABLE if unknown[y, x] or scale < 1e-6 else depth / scale
